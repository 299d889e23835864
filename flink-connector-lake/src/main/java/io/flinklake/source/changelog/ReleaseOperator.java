package io.flinklake.source.changelog;

import io.flinklake.predicate.ColumnRef;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * Turns the rows that commits add and remove into a changelog, one step at a time. The first input carries the rows,
 * partitioned by key hash. Its watermark is not a time, but the number of the last step that all readers have emitted.
 * The second input carries the table's event time.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class ReleaseOperator extends AbstractStreamOperator<RowData>
        implements TwoInputStreamOperator<byte[], byte[], RowData>,
                Triggerable<Integer, VoidNamespace>,
                BoundedMultiInput {
    private static final long serialVersionUID = 1L;

    private final int arity;
    private final int layout;
    private transient ValueState<byte[]> state;
    private transient InternalTimerService<VoidNamespace> steps;
    private transient StreamRecord<RowData> record;
    private transient long released;
    /**
     * Event times that wait for their step to be released. There can be several, because they arrive on their own input
     * and can be some steps ahead of the rows.
     */
    private transient Deque<EventTime> pendingTimes;

    private transient boolean idle;

    public ReleaseOperator(List<ColumnRef> columns, List<ColumnRef> key) {
        this.arity = columns.size();
        this.layout = 31 * HeldChanges.fingerprint(columns) + HeldChanges.fingerprint(key);
    }

    @Override
    public void open() throws Exception {
        super.open();
        state = getPartitionedState(new ValueStateDescriptor<>("changes", BytePrimitiveArraySerializer.INSTANCE));
        steps = getInternalTimerService("steps", VoidNamespaceSerializer.INSTANCE, this);
        record = new StreamRecord<>(new GenericRowData(0));
        released = -1;
        pendingTimes = new ArrayDeque<>();
    }

    @Override
    public void processElement1(StreamRecord<byte[]> element) throws IOException {
        byte[] message = element.getValue();
        long step = ChangeMessage.step(message);
        if (ChangeMessage.has(message, ChangeKind.APPENDED) && step == released + 1) {
            emit(message, RowKind.INSERT);
            return;
        }
        HeldChanges net = ChangeMessage.isNet(message) ? ChangeMessage.netChanges(message) : null;
        if (net != null && step == released + 1) {
            net.release(step, this::emit);
            return;
        }
        HeldChanges held = HeldChanges.read(state.value(), layout);
        if (net == null) {
            held.add(message);
        } else {
            held.addAll(net);
        }
        if (store(held)) {
            steps.registerEventTimeTimer(VoidNamespace.INSTANCE, step);
        } else {
            steps.deleteEventTimeTimer(VoidNamespace.INSTANCE, step);
        }
    }

    @Override
    public void processElement2(StreamRecord<byte[]> element) {
        pendingTimes.add(ChangeMessage.time(element.getValue()));
        passTimeOn();
    }

    @Override
    public void processWatermark1(Watermark mark) throws Exception {
        getTimeServiceManager().orElseThrow().advanceWatermark(mark);
        released = mark.getTimestamp();
        passTimeOn();
    }

    @Override
    public void processWatermark2(Watermark mark) {}

    @Override
    public void onEventTime(InternalTimer<Integer, VoidNamespace> timer) throws IOException {
        HeldChanges held = HeldChanges.read(state.value(), layout);
        held.release(timer.getTimestamp(), this::emit);
        store(held);
    }

    @Override
    public void onProcessingTime(InternalTimer<Integer, VoidNamespace> timer) {}

    /** Emits the final watermark. The input of an unbounded scan ends only when the job is drained. */
    @Override
    public void endInput(int input) {
        if (input == 1) {
            pendingTimes.clear();
            setIdle(false);
            output.emitWatermark(Watermark.MAX_WATERMARK);
        }
    }

    private boolean store(HeldChanges held) throws IOException {
        byte[] bytes = held.toBytes();
        if (bytes == null) {
            state.clear();
        } else {
            state.update(bytes);
        }
        return bytes != null;
    }

    private void emit(byte[] message, RowKind kind) {
        setIdle(false);
        output.collect(record.replace(ChangeMessage.row(message, arity, kind)));
    }

    private void passTimeOn() {
        while (!pendingTimes.isEmpty() && pendingTimes.element().step() <= released) {
            EventTime time = pendingTimes.remove();
            setIdle(false);
            if (time.watermark() > Long.MIN_VALUE) {
                output.emitWatermark(new Watermark(time.watermark()));
            }
            setIdle(time.idle());
        }
    }

    private void setIdle(boolean now) {
        if (idle != now) {
            idle = now;
            output.emitWatermarkStatus(now ? WatermarkStatus.IDLE : WatermarkStatus.ACTIVE);
        }
    }
}
