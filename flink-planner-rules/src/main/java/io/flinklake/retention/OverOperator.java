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
 * Computes the functions of one OVER window. Each row is stored with the results that were last emitted for it. A
 * change recomputes the rows that it can affect, and immediately emits those whose results differ.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class OverOperator extends RetainingOperator implements OneInputStreamOperator<RowData, RowData> {
    /** The value of {@code preceding} for UNBOUNDED PRECEDING. */
    public static final long UNBOUNDED = -1;

    private static final long serialVersionUID = 1L;

    /**
     * A LAG or LEAD. {@code place} is its position among the window's functions.
     *
     * @param distance the offset in rows; negative for an earlier row
     * @param fallback the column with the default value, used if there is no such row; negative for NULL
     */
    public record Shift(int place, int field, int distance, int fallback) implements Serializable {}

    /**
     * The window to compute. Its frame applies only to aggregates, and always ends at the current row.
     *
     * @param time the column by which rows freeze; null if no row ever does
     * @param byRows true for a ROWS frame; false for a RANGE frame, which includes the row's peers
     * @param preceding how far the frame reaches back: in rows, or in milliseconds for a RANGE
     */
    public record Spec(
            @Nullable TimeColumn time, List<Shift> shifts, boolean byRows, long preceding, boolean updateBefore)
            implements Serializable {}

    /**
     * The generated code.
     *
     * @param aggregates the functions other than LAG and LEAD; null if there are none
     * @param results the result types of all functions
     */
    public record Code(@Nullable GeneratedAggsHandleFunction aggregates, RowType accumulator, RowType results)
            implements Serializable {}

    /**
     * The aggregate values of one row, or of a run of peers that ends before index {@code end}. Only the run's last row
     * stores the accumulator.
     */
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

    /** Stores an accumulator with the last frozen row, because the rows before it are about to be dropped. */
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
            rows.set(last, entry.withResult(entry.result(), aggregates.accumulator()));
        }
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (aggregates != null) {
            aggregates.close();
        }
    }

    /**
     * Refuses state of Flink's own OVER operator, which release 0.1.0 used for some windows that we now compute. The
     * job's topology is the same, so Flink would not notice.
     */
    private void refuseStateOfFlinksOperator() {
        try (Stream<Object> keys = getKeyedStateBackend().getKeys("sortedListState", VoidNamespace.INSTANCE)) {
            if (keys.findAny().isPresent()) {
                throw new SuppressRestartsException(
                        new IllegalStateException(
                                "Cannot restore an OVER window from the state of Flink's own operator, which ran another query or, in release 0.1.0, got DISTINCT and COLLECT wrong. Start the job without its state, as an INSERT OVERWRITE that rebuilds its target."));
            }
        }
    }

    /**
     * Recomputes the rows that a change affects. The changed row is or was at index {@code at}, and the rows after it
     * start at {@code next}.
     */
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

    /**
     * Recomputes one row, and emits it if its results changed. {@code looksBack} is false for a row before the change,
     * which keeps its stored LAG values: it may be frozen, and the rows that they came from may have been dropped.
     */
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
        rows.set(index, entry.withResult(after, accumulator));
        if (before == null) {
            emit(RowKind.INSERT, entry.row(), after);
        } else if (!before.equals(after)) {
            if (spec.updateBefore()) {
                emit(RowKind.UPDATE_BEFORE, entry.row(), before);
            }
            emit(RowKind.UPDATE_AFTER, entry.row(), after);
        }
    }

    /**
     * Aggregates the frame of the row at {@code start}, and of its peers in a RANGE frame.
     *
     * @param isFirst false if the preceding run has just been aggregated, so that the accumulator can continue from it
     */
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
