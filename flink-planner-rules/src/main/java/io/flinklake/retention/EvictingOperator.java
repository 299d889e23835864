package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.OperatorMetricGroup;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.operators.StreamTaskStateInitializer;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeServiceAware;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * Runs Flink's ChangelogNormalize or sink materializer, and clears a key's state once its rows are frozen. The state
 * and the job's graph stay Flink's own, so a savepoint that was taken without this operator can be restored.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class EvictingOperator
        implements OneInputStreamOperator<RowData, RowData>, Triggerable<RowData, VoidNamespace> {
    private static final long serialVersionUID = 1L;

    /** A change to an evicted key breaks the waterline's promise. It is noticed for this many of the latest such keys. */
    private static final int REMEMBERED_KEYS = 20_000;

    /** Flink's operators, with the names of their states. The names are stored in compiled plans. */
    public enum Kind {
        NORMALIZE("deduplicate-state"),
        MATERIALIZE("values");
        private final String state;

        Kind(String state) {
            this.state = state;
        }
    }

    /**
     * What to evict.
     *
     * @param time the column by which a key closes
     * @param watermarkIsWaterline true if rows at the watermark may still change
     */
    public record Spec(Kind kind, TimeColumn time, boolean watermarkIsWaterline, List<String> tables, boolean dropsLate)
            implements Serializable {}

    /** Wraps the operator that another factory makes. */
    public static final class Factory extends AbstractStreamOperatorFactory<RowData>
            implements OneInputStreamOperatorFactory<RowData, RowData> {
        private static final long serialVersionUID = 1L;
        private final StreamOperatorFactory<RowData> flinks;
        private final Spec spec;
        private final RowType type;

        public Factory(StreamOperatorFactory<RowData> flinks, Spec spec, RowType type) {
            this.flinks = flinks;
            this.spec = spec;
            this.type = type;
            setChainingStrategy(flinks.getChainingStrategy());
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
        public <T extends StreamOperator<RowData>> T createStreamOperator(
                StreamOperatorParameters<RowData> parameters) {
            if (flinks instanceof ProcessingTimeServiceAware aware) {
                aware.setProcessingTimeService(processingTimeService);
            }
            return (T) new EvictingOperator(flinks.createStreamOperator(parameters), spec, type);
        }

        @Override
        @SuppressWarnings("rawtypes") // Flink's signature.
        public Class<? extends StreamOperator> getStreamOperatorClass(ClassLoader loader) {
            return EvictingOperator.class;
        }
    }

    private final AbstractStreamOperator<RowData> flinks;
    private final OneInputStreamOperator<RowData, RowData> input;
    private final Spec spec;
    private final RowType type;

    private transient ValueState<Object> state;
    private transient InternalTimerService<VoidNamespace> timers;
    private transient ToLongFunction<RowData> time;
    private transient LateRows late;
    private transient Counter dropped;
    private transient RowDataSerializer serializer;
    private transient Map<Object, BinaryRowData> evicted;

    @SuppressWarnings("unchecked") // Both of Flink's operators have one input of rows.
    private EvictingOperator(AbstractStreamOperator<RowData> flinks, Spec spec, RowType type) {
        this.flinks = flinks;
        this.input = (OneInputStreamOperator<RowData, RowData>) flinks;
        this.spec = spec;
        this.type = type;
    }

    @Override
    public void open() throws Exception {
        flinks.open();
        // The back end returns the state that Flink's operator has registered under this name, whatever its type.
        state = flinks.getKeyedStateBackend()
                .getPartitionedState(
                        VoidNamespace.INSTANCE,
                        VoidNamespaceSerializer.INSTANCE,
                        new ValueStateDescriptor<>(spec.kind().state, Object.class));
        timers = flinks.getInternalTimerService("evictions", VoidNamespaceSerializer.INSTANCE, this);
        time = spec.time().reader(type);
        serializer = new RowDataSerializer(type);
        evicted = new LinkedHashMap<>();
        MetricGroup metrics = flinks.getMetricGroup().addGroup("lake");
        dropped = metrics.counter("rowsDropped");
        late = new LateRows(spec.tables(), spec.dropsLate(), metrics);
    }

    @Override
    public void processElement(StreamRecord<RowData> element) throws Exception {
        RowData row = element.getValue();
        BinaryRowData frozen = evicted.get(getCurrentKey());
        // A delete may have only its key.
        boolean hasTime = !row.isNullAt(spec.time().field());
        if (frozen != null) {
            // Sources that deliver at least once repeat rows, which changes nothing.
            if (RowDataUtil.isRetractMsg(row)
                    || !frozen.equals(Entry.of(row, serializer, 0).row())) {
                reject(RowKind.UPDATE_AFTER, frozen);
            }
        } else if (hasTime && frozenAt(row) <= timers.currentWatermark()) {
            reject(row.getRowKind(), row);
        } else {
            if (hasTime && RowDataUtil.isAccumulateMsg(row)) {
                timers.registerEventTimeTimer(VoidNamespace.INSTANCE, frozenAt(row));
            }
            input.processElement(element);
        }
    }

    private void reject(RowKind kind, RowData frozen) {
        late.reject(kind, time.applyAsLong(frozen), timers.currentWatermark() - (spec.watermarkIsWaterline() ? 1 : 0));
    }

    @Override
    public void onEventTime(InternalTimer<RowData, VoidNamespace> timer) throws IOException {
        Object stored = state.value();
        List<?> rows = stored instanceof List<?> list
                ? list
                : Stream.ofNullable(stored).toList();
        if (rows.stream()
                .allMatch(each -> each instanceof RowData row
                        && !row.isNullAt(spec.time().field())
                        && frozenAt(row) <= timers.currentWatermark())) {
            dropped.inc(rows.size());
            state.clear();
            if (stored instanceof RowData row) {
                evicted.put(timer.getKey(), Entry.of(row, serializer, 0).row());
                if (evicted.size() > REMEMBERED_KEYS) {
                    evicted.remove(evicted.keySet().iterator().next());
                }
            }
        }
    }

    /** The watermark at which a row is frozen. */
    private long frozenAt(RowData row) {
        return time.applyAsLong(row) + (spec.watermarkIsWaterline() ? 1 : 0);
    }

    @Override
    public void onProcessingTime(InternalTimer<RowData, VoidNamespace> timer) {}

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        input.processWatermark(mark);
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        input.processWatermarkStatus(status);
    }

    @Override
    public void processLatencyMarker(LatencyMarker marker) throws Exception {
        input.processLatencyMarker(marker);
    }

    @Override
    public void processRecordAttributes(RecordAttributes attributes) throws Exception {
        input.processRecordAttributes(attributes);
    }

    @Override
    public void initializeState(StreamTaskStateInitializer initializer) throws Exception {
        flinks.initializeState(initializer);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        flinks.prepareSnapshotPreBarrier(checkpointId);
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
            throws Exception {
        return flinks.snapshotState(checkpointId, timestamp, options, streams);
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        flinks.notifyCheckpointComplete(checkpointId);
    }

    @Override
    public void notifyCheckpointAborted(long checkpointId) throws Exception {
        flinks.notifyCheckpointAborted(checkpointId);
    }

    @Override
    public void finish() throws Exception {
        flinks.finish();
    }

    @Override
    public void close() throws Exception {
        flinks.close();
    }

    @Override
    public void setKeyContextElement1(StreamRecord<?> element) throws Exception {
        flinks.setKeyContextElement1(element);
    }

    @Override
    public void setKeyContextElement2(StreamRecord<?> element) throws Exception {
        flinks.setKeyContextElement2(element);
    }

    @Override
    public void setCurrentKey(Object key) {
        flinks.setCurrentKey(key);
    }

    @Override
    public Object getCurrentKey() {
        return flinks.getCurrentKey();
    }

    @Override
    public OperatorMetricGroup getMetricGroup() {
        return flinks.getMetricGroup();
    }

    @Override
    public OperatorID getOperatorID() {
        return flinks.getOperatorID();
    }
}
