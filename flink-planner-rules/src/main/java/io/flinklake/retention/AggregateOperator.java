package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.dataview.PerKeyStateDataViewStore;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedRecordEqualiser;
import org.apache.flink.table.runtime.generated.RecordEqualiser;
import org.apache.flink.table.runtime.operators.aggregate.RecordCounter;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A GROUP BY with bounded state. MIN and MAX over updating input are read from sorted lists of values, and Flink's
 * generated code computes all other aggregates.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class AggregateOperator extends RetainingOperator implements OneInputStreamOperator<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    /**
     * Describes one sorted list, which holds the non-NULL values of a column.
     *
     * @param filter the BOOLEAN column of the aggregate's FILTER clause; negative for none
     */
    public record Values(int field, int filter) implements Serializable {}

    /** A MIN or MAX, which is the first or last value of a list. {@code place} is its position among all aggregates. */
    public record Extreme(int place, int list, boolean greatest) implements Serializable {}

    /** The aggregation to compute. {@code time} is the column by which the lists' values freeze; null without lists. */
    public record Spec(@Nullable TimeColumn time, List<Values> values, List<Extreme> extremes, boolean updateBefore)
            implements Serializable {}

    /**
     * The generated code.
     *
     * @param countIndex the index of the accumulator field that counts rows; negative if no row is ever retracted
     * @param results the types of all aggregate results, which the equaliser compares
     */
    public record Code(
            GeneratedAggsHandleFunction others,
            RowType accumulator,
            int countIndex,
            RowType results,
            GeneratedRecordEqualiser equaliser)
            implements Serializable {}

    private final Spec spec;
    private final Code code;
    private final RowType type;
    private transient AggsHandleFunction others;
    private transient RecordEqualiser equaliser;
    private transient RecordCounter counter;
    private transient ToLongFunction<RowData> time;
    private transient ToLongFunction<RowData> closing;
    private transient List<ProjectedRowData> projections;
    private transient List<RowDataSerializer> serializers;
    private transient List<RowData.FieldGetter> valueGetters;
    private transient List<RowData.FieldGetter> otherGetters;
    private transient int[] otherPlaces;

    public AggregateOperator(Setup setup, Spec spec, Code code, RowType type) {
        super(
                setup,
                spec.values().stream().map(values -> valueType(values, type)).toList());
        this.spec = spec;
        this.code = code;
        this.type = type;
    }

    private static RowType valueType(Values values, RowType input) {
        return RowType.of(input.getTypeAt(values.field()));
    }

    @Override
    String layout() {
        return "aggregates " + layout(code.results()) + " of "
                + spec.values().stream()
                        .map(values -> values.field() + " if " + values.filter())
                        .toList()
                + " by " + layout(spec.time());
    }

    @Override
    RowType accumulatorType() {
        return code.accumulator();
    }

    @Override
    public void open() throws Exception {
        super.open();
        others = code.others().newInstance(getUserCodeClassloader());
        others.open(new PerKeyStateDataViewStore(getRuntimeContext()));
        equaliser = code.equaliser().newInstance(getUserCodeClassloader());
        counter = RecordCounter.of(code.countIndex());
        time = reader(spec.time(), type);
        closing = reader(retention().closedBy(), type);
        projections = spec.values().stream()
                .map(values -> ProjectedRowData.from(new int[] {values.field()}))
                .toList();
        serializers = spec.values().stream()
                .map(values -> new RowDataSerializer(valueType(values, type)))
                .toList();
        valueGetters = spec.values().stream()
                .map(values -> RowData.createFieldGetter(type.getTypeAt(values.field()), 0))
                .toList();
        otherPlaces = IntStream.range(0, code.results().getFieldCount())
                .filter(place -> spec.extremes().stream().noneMatch(extreme -> extreme.place() == place))
                .toArray();
        otherGetters = IntStream.range(0, otherPlaces.length)
                .mapToObj(i -> RowData.createFieldGetter(
                        code.results().getTypeAt(otherPlaces[i]).copy(true), i))
                .toList();
    }

    @Override
    public void processElement(StreamRecord<RowData> element) throws Exception {
        RowData row = element.getValue();
        long freezes = time.applyAsLong(row);
        long closes = closing.applyAsLong(row);
        if (begin(row, Math.min(freezes, closes))) {
            // As in Flink, a retraction for a key that has no state is ignored.
            if (RowDataUtil.isAccumulateMsg(row) || group().accumulator != null) {
                change(row, freezes, closes);
            }
            end();
        }
    }

    @Override
    void onClose() throws Exception {
        others.setAccumulators(others.createAccumulators());
        others.cleanup();
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (others != null) {
            others.close();
        }
    }

    private void change(RowData row, long freezes, long closes) throws Exception {
        Group group = group();
        RowData key = (RowData) getCurrentKey();
        others.setAccumulators(group.accumulator == null ? others.createAccumulators() : group.accumulator);
        RowData before = group.accumulator == null ? null : result();
        if (RowDataUtil.isAccumulateMsg(row)) {
            closeAfter(closes);
            others.accumulate(row);
        } else {
            others.retract(row);
        }
        for (int list = 0; list < spec.values().size(); list++) {
            changeValues(list, row, freezes);
        }
        RowData after = result();
        group.accumulator = others.getAccumulators();

        if (before == null) {
            replace(null, after, key, after, spec.updateBefore());
        } else if (counter.recordCountIsZero(group.accumulator)) {
            replace(key, before, null, before, spec.updateBefore());
            others.cleanup();
            group.accumulator = null;
            IntStream.range(0, spec.values().size()).forEach(list -> rows(list).clear());
        } else if (repeatsResults() || !equaliser.equals(before, after)) {
            replace(key, before, key, after, spec.updateBefore());
        }
    }

    private void changeValues(int list, RowData row, long freezes) throws IOException {
        Values values = spec.values().get(list);
        int filter = values.filter();
        if (row.isNullAt(values.field()) || (filter >= 0 && (row.isNullAt(filter) || !row.getBoolean(filter)))) {
            return;
        }
        Entry entry = Entry.of(projections.get(list).replaceRow(row), serializers.get(list), freezes);
        if (RowDataUtil.isAccumulateMsg(row)) {
            add(list, entry);
        } else {
            remove(list, entry);
        }
    }

    private RowData result() throws Exception {
        RowData generated = others.getValue();
        if (spec.extremes().isEmpty()) {
            return generated;
        }
        GenericRowData result = new GenericRowData(code.results().getFieldCount());
        for (int i = 0; i < otherPlaces.length; i++) {
            result.setField(otherPlaces[i], otherGetters.get(i).getFieldOrNull(generated));
        }
        for (Extreme extreme : spec.extremes()) {
            Rows values = rows(extreme.list());
            if (values.size() > 0) {
                Entry entry = values.get(extreme.greatest() ? values.size() - 1 : 0);
                result.setField(
                        extreme.place(), valueGetters.get(extreme.list()).getFieldOrNull(entry.row()));
            }
        }
        return result;
    }
}
