package io.flinklake.sink.stream;

import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.sink.SortSteps;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.UUID;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows between two checkpoints to files, and sends those to the committer ahead of the barrier, so it needs
 * no state.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
final class StreamWriteOperator extends TableStreamOperator<byte[]>
        implements OneInputStreamOperator<RowData, byte[]>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final WritePlan plan;
    private final @Nullable LateTable lateTable;
    private final SortSteps sorts;
    private final RowType rowType;
    private final boolean hasManagedMemory;

    private final KeyLookupOptions lookupOptions;
    private final UUID sinkId;
    private final boolean compacts;

    private transient @Nullable CompactionWorker compaction;
    private transient CheckpointWriter writer;
    private transient boolean isRestored;

    /** What a writer gets from its subtask. */
    record Task(
            int subtask,
            RowType rowType,
            SortSpace space,
            KeyOwnership ownership,
            KeyLookupOptions lookups,
            MetricGroup metrics) {}

    StreamWriteOperator(
            WritePlan plan,
            @Nullable LateTable lateTable,
            SortSteps sorts,
            RowType rowType,
            boolean hasManagedMemory,
            KeyLookupOptions lookupOptions,
            UUID sinkId,
            boolean compacts) {
        this.lookupOptions = lookupOptions;
        this.sinkId = sinkId;
        this.compacts = compacts;
        this.hasManagedMemory = hasManagedMemory;
        this.plan = plan;
        this.lateTable = lateTable;
        this.sorts = sorts;
        this.rowType = rowType;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        isRestored = context.isRestored();
    }

    @Override
    public void open() throws Exception {
        super.open();
        MetricGroup metrics = getMetricGroup().addGroup("lake");
        TaskInfo info = getRuntimeContext().getTaskInfo();
        Environment environment = getContainingTask().getEnvironment();
        Task task = new Task(
                info.getIndexOfThisSubtask(),
                rowType,
                new SortSpace(environment, hasManagedMemory ? computeMemorySize() : 0),
                new KeyOwnership(plan, sinkId, info),
                lookupOptions,
                metrics);
        writer =
                plan.merges() ? new MergingWriter(plan, task, isRestored) : new RowWriter(plan, lateTable, sorts, task);

        if (compacts) {
            compaction = new CompactionWorker(
                    CompactionQueues.of(environment, sinkId), new SortSpace(environment, 0), metrics);
            compaction.start();
        }
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        super.notifyCheckpointComplete(checkpointId);
        writer.checkpointCompleted(checkpointId);
        if (compaction != null) {
            compaction.checkpointCompleted();
        }
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws IOException {
        writer.add(record.getValue());
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws IOException, InterruptedException {
        flush(checkpointId);
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        flush(Long.MAX_VALUE);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(super::close, compaction, writer);
    }

    private void flush(long checkpointId) throws IOException, InterruptedException {
        CheckpointFiles flush = writer.flush(checkpointId);
        if (flush.hasFiles() || flush.lateRows() > 0) {
            output.collect(new StreamRecord<>(flush.toBytes()));
        }
    }
}
