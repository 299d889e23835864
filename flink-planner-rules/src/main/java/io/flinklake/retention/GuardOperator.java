package io.flinklake.retention;

import java.io.Serializable;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * Checks a table's rows against its waterline, upstream of every operator that relies on it. A late row fails the job
 * or is dropped.
 */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState() first.
public final class GuardOperator extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    /**
     * The table to guard, and how.
     *
     * @param column the name of the time column, for messages
     * @param watermarkIsWaterline true if the input's watermark is the waterline itself, so that the guard subtracts 1
     *     ms. A lake table's watermark is already 1 ms lower
     * @param hidesIdleness whether to suppress idleness, so that the watermark of a table that this one is merged with
     *     cannot overtake its own
     */
    public record Spec(
            String table,
            String column,
            int field,
            boolean watermarkIsWaterline,
            boolean hidesIdleness,
            boolean dropsLate)
            implements Serializable {}

    private final Spec spec;
    private final RowType type;
    private transient ToLongFunction<RowData> time;
    private transient ListState<long[]> state;
    private transient LateRows late;
    private transient volatile long watermark;

    public GuardOperator(Spec spec, RowType type) {
        this.spec = spec;
        this.type = type;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        // The state is the watermark and the parallelism. Rescaling moves splits between subtasks, so the watermark is
        // then discarded, and only the keyed operators downstream can detect late rows.
        state = context.getOperatorStateStore()
                .getListState(new ListStateDescriptor<>("watermark-v1", LongPrimitiveArraySerializer.INSTANCE));
        watermark = Long.MIN_VALUE;
        for (long[] stored : state.get()) {
            watermark = stored[1] == parallelism() ? stored[0] : Long.MIN_VALUE;
        }
        time = new TimeColumn(spec.field(), TimeColumn.Form.TIMESTAMP, 0).reader(type);
        MetricGroup metrics = getMetricGroup().addGroup("lake");
        metrics.gauge("waterline", () -> LateRows.waterline(watermark));
        late = new LateRows(List.of(spec.table()), spec.dropsLate(), metrics);
    }

    @Override
    public void processElement(StreamRecord<RowData> element) {
        RowData row = element.getValue();
        if (row.isNullAt(spec.field())) {
            // A key-only delete has no time. Flink sends those only to operators that do not need the other columns.
            if (row.getRowKind() != RowKind.DELETE) {
                throw new SuppressRestartsException(new TableException(
                        "Cannot read table %s by its waterline: column '%s' is NULL in a row. Give the row a time or delete it, and start the job again."
                                .formatted(spec.table(), spec.column())));
            }
        } else if (time.applyAsLong(row) <= watermark) {
            late.reject(row.getRowKind(), time.applyAsLong(row), watermark);
            return;
        }
        output.collect(element);
    }

    @Override
    public void processWatermark(Watermark mark) {
        long given = mark.getTimestamp();
        boolean finite = given != Long.MIN_VALUE && given != Long.MAX_VALUE;
        long frozen = spec.watermarkIsWaterline() && finite ? given - 1 : given;
        watermark = Math.max(watermark, frozen);
        output.emitWatermark(new Watermark(frozen));
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        if (!spec.hidesIdleness()) {
            super.processWatermarkStatus(status);
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        state.update(List.of(new long[] {watermark, parallelism()}));
    }

    private int parallelism() {
        return getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
    }
}
