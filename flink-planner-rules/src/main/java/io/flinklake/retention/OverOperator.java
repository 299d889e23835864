package io.flinklake.retention;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.dataview.PerKeyStateDataViewStore;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The functions of one OVER window. Each row is stored with the values that it was emitted with. A change computes
 * anew the rows that it can reach, and emits those that differ at once.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class OverOperator extends RetainingOperator implements OneInputStreamOperator<RowData, RowData> {
    /** The start of a frame that reaches back to the first row. */
    public static final long UNBOUNDED = -1;

    private static final long serialVersionUID = 1L;

    /**
     * A LAG or LEAD, by its place among the window's functions.
     *
     * @param distance in rows; negative for an earlier one
     * @param fallback the column whose value stands in where there is no such row; negative for NULL
     */
    public record Shift(int place, int field, int distance, int fallback) implements Serializable {}

    /**
     * The frame, which only aggregates have, ends at the current row.
     *
     * @param time null if no row ever freezes
     * @param byRows otherwise the frame is a RANGE, and takes in the row's peers
     * @param preceding in rows, or in milliseconds for a RANGE
     */
    public record Spec(
            @Nullable TimeColumn time, List<Shift> shifts, boolean byRows, long preceding, boolean updateBefore)
            implements Serializable {}

    /**
     * The generated code.
     *
     * @param aggregates the functions that are no shifts; null for none
     * @param results the types of all functions
     */
    public record Code(@Nullable GeneratedAggsHandleFunction aggregates, RowType accumulator, RowType results)
            implements Serializable {}

    /** The aggregates of one row, or of a run of peers up to an index. Only its last row stores the accumulator. */
    private record Run(int end, RowData values, @Nullable BinaryRowData accumulator) {}

    private final Spec spec;
    private final Code code;
    private final RowType type;
    private transient @Nullable FrameAggregates aggregates;
    private transient RowDataSerializer serializer;
    private transient RowDataSerializer results;
    private transient RowData.FieldGetter[] fields;
    private transient RowData.FieldGetter[] resultFields;
    private transient RowData.FieldGetter[] aggregateFields;
    private transient int[] aggregatePlaces;
    private transient Comparator<RowData> order;
    private transient ToLongFunction<RowData> time;
    private transient ToLongFunction<RowData> closing;
    private transient long longestLag;
    private transient long longestLead;

    public OverOperator(Setup setup, Spec spec, Code code, RowType type) {
        super(setup, List.of(type));
        this.spec = spec;
        this.code = code;
        this.type = type;
    }

    @Override
    String layout() {
        return "window " + layout(code.results()) + " of "
                + spec.shifts().stream()
                        .map(shift -> shift.field() + " at " + shift.distance())
                        .toList() + " and "
                + layout(code.accumulator()) + (spec.byRows() ? " rows " : " range ") + spec.preceding() + " by "
                + layout(spec.time());
    }

    @Override
    public void open() throws Exception {
        super.open();
        refuseStateOfFlinksOperator();
        if (code.aggregates() != null) {
            AggsHandleFunction functions = code.aggregates().newInstance(getUserCodeClassloader());
            functions.open(new PerKeyStateDataViewStore(getRuntimeContext()));
            aggregates = new FrameAggregates(functions, code.accumulator());
        }
        serializer = new RowDataSerializer(type);
        results = new RowDataSerializer(code.results());
        aggregatePlaces = IntStream.range(0, code.results().getFieldCount())
                .filter(place -> spec.shifts().stream().noneMatch(shift -> shift.place() == place))
                .toArray();
        fields = getters(type.getChildren());
        resultFields = getters(code.results().getChildren());
        aggregateFields = getters(Arrays.stream(aggregatePlaces)
                .mapToObj(code.results()::getTypeAt)
                .toList());
        order = retention().lists().get(0).columns(type);
        time = reader(spec.time(), type);
        closing = reader(retention().closedBy(), type);
        longestLag =
                spec.shifts().stream().mapToLong(shift -> -shift.distance()).reduce(0, Math::max);
        longestLead = spec.shifts().stream().mapToLong(Shift::distance).reduce(0, Math::max);
    }

    @Override
    public void processElement(StreamRecord<RowData> element) throws Exception {
        RowData row = element.getValue();
        Entry entry = Entry.of(row, serializer, time.applyAsLong(row));
        long closes = closing.applyAsLong(row);
        if (!begin(row, Math.min(entry.time(), closes))) {
            return;
        }
        if (RowDataUtil.isAccumulateMsg(row)) {
            closeAfter(closes);
            int index = add(0, entry);
            refresh(entry, index, index + 1);
        } else {
            int index = rows(0).indexOf(entry);
            if (index >= 0) {
                emit(
                        RowKind.DELETE,
                        entry.row(),
                        requireNonNull(rows(0).get(index).result()));
                rows(0).remove(index);
                refresh(entry, index, index);
            }
        }
        end();
    }

    /** The last frozen row has to stand in for those before it, which are about to be dropped. */
    @Override
    void beforeSweep(long watermark) throws Exception {
        if (aggregates == null || spec.preceding() != UNBOUNDED) {
            return;
        }
        Rows rows = rows(0);
        int last = rows.seek(entry -> entry.time() > watermark) - 1;
        if (last >= 0 && rows.get(last).accumulator() == null) {
            aggregates.resumeAt(rows, last + 1);
            Entry entry = rows.get(last);
            rows.set(last, new Entry(entry.row(), entry.time(), 0, entry.result(), aggregates.accumulator()));
        }
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (aggregates != null) {
            aggregates.close();
        }
    }

    /** Release 0.1.0 left some windows to Flink that are ours now. The job's shape is the same, so Flink does not notice. */
    private void refuseStateOfFlinksOperator() {
        try (Stream<Object> keys = getKeyedStateBackend().getKeys("sortedListState", VoidNamespace.INSTANCE)) {
            if (keys.findAny().isPresent()) {
                throw new SuppressRestartsException(
                        new IllegalStateException(
                                "Cannot restore an OVER window from the state of Flink's own operator, which ran another query or, in release 0.1.0, got DISTINCT and COLLECT wrong. Start the job without its state."));
            }
        }
    }

    /** The changed row is or was at {@code at}, and the rows after it start at {@code next}. */
    private void refresh(Entry changed, int at, int next) throws Exception {
        Rows rows = rows(0);
        int framedFrom = at;
        long framedTo = at;
        if (aggregates != null) {
            framedFrom = spec.byRows() ? at : rows.seek(other -> order.compare(other.row(), changed.row()) >= 0);
            if (spec.preceding() == UNBOUNDED) {
                framedTo = rows.size();
            } else if (spec.byRows()) {
                framedTo = next + spec.preceding();
            } else {
                framedTo = rows.seek(other -> other.time() > changed.time() + spec.preceding());
            }
        }
        int from = (int) Math.max(0, Math.min(framedFrom, at - longestLead));
        int to = (int) Math.min(rows.size(), Math.max(framedTo, next + longestLag));
        Run run = null;
        for (int index = from; index < to; index++) {
            boolean framed = index >= framedFrom && index < framedTo;
            if (framed && (run == null || index == run.end())) {
                run = aggregate(requireNonNull(aggregates), index, run == null);
            }
            recompute(index, index >= at, framed ? run : null);
        }
        if (run != null && spec.preceding() == UNBOUNDED) {
            requireNonNull(aggregates).reachedEndOf(rows);
        }
    }

    /** A row before the change may be frozen, and the rows that it looks back on gone. It keeps those values. */
    private void recompute(int index, boolean looksBack, @Nullable Run run) throws IOException {
        Rows rows = rows(0);
        Entry entry = rows.get(index);
        BinaryRowData before = entry.result();
        GenericRowData values = new GenericRowData(resultFields.length);
        for (int place = 0; before != null && place < resultFields.length; place++) {
            values.setField(place, resultFields[place].getFieldOrNull(before));
        }
        for (Shift shift : spec.shifts()) {
            long source = (long) index + shift.distance();
            if (shift.distance() < 0 && !looksBack) {
                continue;
            }
            if (source >= 0 && source < rows.size()) {
                values.setField(
                        shift.place(),
                        fields[shift.field()].getFieldOrNull(
                                rows.get((int) source).row()));
            } else {
                values.setField(
                        shift.place(),
                        shift.fallback() < 0 ? null : fields[shift.fallback()].getFieldOrNull(entry.row()));
            }
        }
        for (int i = 0; run != null && i < aggregatePlaces.length; i++) {
            values.setField(aggregatePlaces[i], aggregateFields[i].getFieldOrNull(run.values()));
        }

        BinaryRowData after = results.toBinaryRow(values).copy();
        BinaryRowData accumulator =
                run == null ? entry.accumulator() : index == run.end() - 1 ? run.accumulator() : null;
        rows.set(index, new Entry(entry.row(), entry.time(), 0, after, accumulator));
        if (before == null) {
            emit(RowKind.INSERT, entry.row(), after);
        } else if (!before.equals(after)) {
            if (spec.updateBefore()) {
                emit(RowKind.UPDATE_BEFORE, entry.row(), before);
            }
            emit(RowKind.UPDATE_AFTER, entry.row(), after);
        }
    }

    /** @param isFirst otherwise the run before it has just been aggregated */
    private Run aggregate(FrameAggregates functions, int start, boolean isFirst) throws Exception {
        Rows rows = rows(0);
        Entry first = rows.get(start);
        int end = start + 1;
        while (!spec.byRows()
                && end < rows.size()
                && order.compare(rows.get(end).row(), first.row()) == 0) {
            end++;
        }
        if (spec.preceding() == UNBOUNDED) {
            if (isFirst) {
                functions.resumeAt(rows, start);
            }
            functions.accumulate(rows, start, end);
            return new Run(end, functions.values(), functions.accumulatorIfDue());
        }
        int from = spec.byRows()
                ? (int) Math.max(0, start - spec.preceding())
                : rows.seek(other -> other.time() >= first.time() - spec.preceding());
        functions.reset();
        functions.accumulate(rows, from, end);
        return new Run(end, functions.values(), null);
    }

    static RowData.FieldGetter[] getters(List<LogicalType> types) {
        return IntStream.range(0, types.size())
                .mapToObj(i -> RowData.createFieldGetter(types.get(i).copy(true), i))
                .toArray(RowData.FieldGetter[]::new);
    }
}
