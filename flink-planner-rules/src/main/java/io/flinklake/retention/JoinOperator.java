package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.functions.DefaultOpenContext;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.generated.GeneratedJoinCondition;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;
import org.apache.flink.table.runtime.operators.join.JoinConditionWithNullFilters;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** A join of rows that are near each other in time. Each key has a list for each side, in order of time. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public abstract class JoinOperator extends RetainingOperator
        implements TwoInputStreamOperator<RowData, RowData, RowData> {
    static final int LEFT = 0;
    static final int RIGHT = 1;

    private static final long serialVersionUID = 1L;

    /**
     * The join's time band. Rows can match only if the right row's time minus the left row's lies between two inclusive
     * bounds.
     *
     * @param least the lower bound in milliseconds; null for none
     * @param most the upper bound in milliseconds; null for none
     * @param rowKeys for each side, the upsert key by which Flink identifies a row; empty if it uses the whole row
     * @param asOf the probe side of an as-of join, 0 or 1, whose rows join only the latest rows that they can match;
     *     null if all pairs are wanted
     */
    public record Spec(
            TimeColumn left,
            TimeColumn right,
            @Nullable Long least,
            @Nullable Long most,
            List<List<Integer>> rowKeys,
            @Nullable Integer asOf)
            implements Serializable {}

    /**
     * The parts of the join that come from Flink's planner.
     *
     * @param condition the generated join condition, without the equi-join keys
     * @param rejectsNull for each key column, true if NULL matches nothing, and false for a null-safe equality
     */
    public record Code(
            FlinkJoinType kind, GeneratedJoinCondition condition, List<Boolean> rejectsNull, List<RowType> types)
            implements Serializable {}

    final Spec spec;
    final FlinkJoinType kind;
    private final Code code;
    private transient JoinConditionWithNullFilters condition;
    private transient List<RowDataSerializer> serializers;
    private transient List<ToLongFunction<RowData>> times;
    private transient List<RowData> nulls;

    JoinOperator(Setup setup, Spec spec, Code code) {
        super(setup, code.types());
        this.spec = spec;
        this.code = code;
        this.kind = code.kind();
    }

    /** Creates the as-of join or the band join that the spec describes. */
    public static JoinOperator of(Setup setup, Spec spec, Code code) {
        return spec.asOf() != null ? new AsOfJoinOperator(setup, spec, code) : new BandJoinOperator(setup, spec, code);
    }

    /**
     * Emits the result changes for one input change. The side's list does not contain the entry at this point: a
     * retracted one has been removed, and the implementation must add a new one.
     */
    abstract void change(int side, Entry entry, RowKind change) throws IOException;

    @Override
    String layout() {
        return kind.name() + " as of " + spec.asOf() + " from " + spec.least() + " to " + spec.most() + " by "
                + spec.left().layout() + " and " + spec.right().layout();
    }

    @Override
    public void open() throws Exception {
        super.open();
        boolean[] rejectsNull = new boolean[code.rejectsNull().size()];
        for (int i = 0; i < rejectsNull.length; i++) {
            rejectsNull[i] = code.rejectsNull().get(i);
        }
        condition = new JoinConditionWithNullFilters(
                code.condition().newInstance(getUserCodeClassloader()), rejectsNull, this);
        condition.setRuntimeContext(getRuntimeContext());
        condition.open(DefaultOpenContext.INSTANCE);
        serializers = code.types().stream().map(RowDataSerializer::new).toList();
        times = List.of(
                spec.left().reader(code.types().get(LEFT)),
                spec.right().reader(code.types().get(RIGHT)));
        nulls = code.types().stream()
                .<RowData>map(type -> new GenericRowData(type.getFieldCount()))
                .toList();
    }

    @Override
    public void processElement1(StreamRecord<RowData> element) throws IOException {
        process(LEFT, element.getValue());
    }

    @Override
    public void processElement2(StreamRecord<RowData> element) throws IOException {
        process(RIGHT, element.getValue());
    }

    /**
     * Ignores idleness. An idle side may still change its unfrozen rows, so the other side's watermark must not
     * overtake it.
     */
    @Override
    protected void processWatermarkStatus(WatermarkStatus status, int input) {}

    @Override
    public void close() throws Exception {
        super.close();
        if (condition != null) {
            condition.close();
        }
    }

    final boolean matches(int side, RowData own, RowData other) {
        return side == LEFT ? condition.apply(own, other) : condition.apply(other, own);
    }

    /** Emits a joined row. If {@code other} is null, the other side is padded with NULLs. */
    final void emitPair(RowKind change, int side, RowData own, @Nullable RowData other) {
        RowData second = other == null ? nulls.get(1 - side) : other;
        emit(change, side == LEFT ? own : second, side == LEFT ? second : own);
    }

    private void process(int side, RowData row) throws IOException {
        Entry entry = Entry.of(row, serializers.get(side), times.get(side).applyAsLong(row));
        if (!begin(row, entry.time())) {
            return;
        }
        Entry changed = adds(row.getRowKind()) || remove(side, entry) ? entry : removeByKey(side, entry);
        if (changed != null) {
            change(side, changed, row.getRowKind());
        }
        end();
    }

    /**
     * Removes and returns the stored row with the same upsert key and time, or null if there is none. Flink allows a
     * retraction to differ from the original row outside its upsert key, for example in a NOW() column.
     */
    private @Nullable Entry removeByKey(int side, Entry image) throws IOException {
        int[] fields =
                spec.rowKeys().get(side).stream().mapToInt(field -> field).toArray();
        if (fields.length == 0) {
            return null;
        }
        RowDataSerializer keys = new RowDataSerializer(Arrays.stream(fields)
                .mapToObj(code.types().get(side)::getTypeAt)
                .toArray(LogicalType[]::new));
        ProjectedRowData key = ProjectedRowData.from(fields);
        RowData wanted = keys.toBinaryRow(key.replaceRow(image.row())).copy();
        Rows rows = rows(side);
        for (int index = rows.seek(entry -> entry.time() >= image.time());
                index < rows.size() && rows.get(index).time() == image.time();
                index++) {
            Entry stored = rows.get(index);
            if (wanted.equals(keys.toBinaryRow(key.replaceRow(stored.row())))) {
                rows.remove(index);
                return stored;
            }
        }
        return null;
    }

    static boolean adds(RowKind change) {
        return change == RowKind.INSERT || change == RowKind.UPDATE_AFTER;
    }
}
