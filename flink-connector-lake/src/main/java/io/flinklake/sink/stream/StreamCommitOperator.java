package io.flinklake.sink.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.commit.stream.PendingCommit;
import io.flinklake.commit.stream.StreamCommitter;
import io.flinklake.commit.stream.WriterFiles;
import io.flinklake.sink.IndexedKeySearch;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The single committer of a streaming sink. It stores the files that the writers flushed in each checkpoint, and
 * commits them when that checkpoint completes.
 */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState() first.
final class StreamCommitOperator extends AbstractStreamOperator<Void>
        implements OneInputStreamOperator<byte[], Void>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private record Sealed(long checkpointId, PendingCommit commit, List<WriterFiles> writers) {}

    private final WritePlan plan;
    private final @Nullable LateTable lateTable;
    private final KeyLookupOptions lookups;
    private final TableMaintenance.Spec maintenanceSpec;
    private final UUID sinkId;
    private transient ListState<PendingCommit> state;
    private transient StreamCommitter committer;
    private transient UUID run;
    private transient long number;
    /** Whether the job has no checkpoint or savepoint yet, so that a restart would begin with its first row. */
    private transient boolean stateless;

    /** Whether the next commit replaces the table. It is sealed at the first checkpoint, so no restored job does so again. */
    private transient boolean overwrites;

    private transient Deque<Sealed> sealed;
    /**
     * The files received since the last snapshot, as one map by writer for each round of flushes. There are several
     * rounds if checkpoints were aborted before they reached this operator.
     */
    private transient List<Map<Integer, CheckpointFiles>> rounds;

    private transient CommitMetrics commitMetrics;
    private transient TableMaintenance maintenance;

    StreamCommitOperator(
            WritePlan plan,
            @Nullable LateTable lateTable,
            KeyLookupOptions lookups,
            TableMaintenance.Spec maintenanceSpec,
            UUID sinkId) {
        this.sinkId = sinkId;
        this.maintenanceSpec = maintenanceSpec;
        this.lookups = lookups;
        this.plan = plan;
        this.lateTable = lateTable;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        requireFinalCheckpoint();
        state = new SimpleVersionedListState<>(
                context.getOperatorStateStore()
                        .getListState(new ListStateDescriptor<>(
                                StreamSink.PENDING_COMMITS, BytePrimitiveArraySerializer.INSTANCE)),
                new PendingCommitSerializer());
        context.getOperatorStateStore()
                .getListState(
                        new ListStateDescriptor<>(StreamSink.RELEASE_MARK, BytePrimitiveArraySerializer.INSTANCE));
        sealed = new ArrayDeque<>();
        rounds = new ArrayList<>();
        run = UUID.randomUUID();
        stateless = !context.isRestored();
        overwrites = stateless && !(plan.partitions().replacement() instanceof OverwriteScope.Nothing);
        committer = new StreamCommitter(plan, plan.location().operations(), new IndexedKeySearch(lookups.indexes()));
        committer.use(new SortSpace(getContainingTask().getEnvironment(), 0), lookups.cacheBytes());
        if (lateTable != null) {
            committer.divertTo(lateTable);
        }
        MetricGroup group = getMetricGroup().addGroup("lake");
        commitMetrics = new CommitMetrics(group);
        commitMetrics.observe(committer.table());
        Environment task = getContainingTask().getEnvironment();
        SinkCompaction compaction = new SinkCompaction(
                plan, new SortSpace(task, 0), committer.commitLock(), CompactionQueues.of(task, sinkId));
        maintenance =
                new TableMaintenance(maintenanceSpec, plan, compaction, committer.commitLock(), commitMetrics::observe);
        maintenance.registerMetrics(group);
        for (PendingCommit restored : state.get()) {
            commit(restored, WriterFiles.of(restored));
        }
    }

    @Override
    public void processElement(StreamRecord<byte[]> record) throws IOException {
        CheckpointFiles flush = CheckpointFiles.fromBytes(record.getValue());
        commitMetrics.writerDropped(flush.lateRows());
        maintenance.sawWriter(flush.writer());
        if (!flush.hasFiles()) {
            return;
        }
        for (Map<Integer, CheckpointFiles> round : rounds) {
            if (round.putIfAbsent(flush.writer(), flush) == null) {
                return;
            }
        }
        rounds.add(new TreeMap<>(Map.of(flush.writer(), flush)));
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        stateless = false;
        seal(context.getCheckpointId());
        state.update(sealed.stream().map(Sealed::commit).toList());
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        super.notifyCheckpointComplete(checkpointId);
        commitUpTo(checkpointId);
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        if (!CheckpointingOptions.isCheckpointingEnabled(jobSettings())) {
            if (stateless) {
                // A restart writes all rows again. A deterministic run id lets it recognize that the job's only commit
                // has already been made.
                run = UUID.nameUUIDFromBytes(
                        (getRuntimeContext().getJobInfo().getJobId() + "-" + sinkId).getBytes(UTF_8));
            }
            seal(Long.MAX_VALUE);
            commitUpTo(Long.MAX_VALUE);
        }
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(maintenance, committer, super::close);
    }

    private Configuration jobSettings() {
        return getContainingTask().getEnvironment().getJobConfiguration();
    }

    /**
     * Requires checkpoints after tasks finish. Without them the last rows would be committed outside any checkpoint,
     * and a restart would write them again.
     */
    private void requireFinalCheckpoint() {
        if (CheckpointingOptions.isCheckpointingEnabled(jobSettings())
                && !jobSettings().get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH)) {
            throw new SuppressRestartsException(new ValidationException(
                    "Cannot write to table %s exactly once with '%s' off: rows after the end of an input would have no checkpoint to commit them. Set it to true."
                            .formatted(
                                    plan.table(), CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH.key())));
        }
    }

    private void seal(long checkpointId) {
        if (overwrites && rounds.isEmpty()) {
            rounds.add(Map.of());
        }
        for (Map<Integer, CheckpointFiles> round : rounds) {
            List<WriterFiles> writers =
                    round.values().stream().map(CheckpointFiles::written).toList();
            PendingCommit commit = committer.seal(
                    run.toString(),
                    ++number,
                    writers.stream().flatMap(writer -> writer.files().stream()).toList(),
                    writers.stream()
                            .flatMap(writer -> writer.deletedKeys().stream())
                            .toList());
            List<WrittenFile> diverted = round.values().stream()
                    .flatMap(flush -> flush.diverted().stream())
                    .toList();
            sealed.add(new Sealed(checkpointId, commit.with(diverted, overwrites), writers));
            overwrites = false;
        }
        rounds.clear();
    }

    private void commit(PendingCommit commit, List<WriterFiles> writers) throws IOException, InterruptedException {
        long start = System.nanoTime();
        StreamCommitter.Counts counts = committer.commit(commit, writers);
        commitMetrics.committed(counts, Duration.ofNanos(System.nanoTime() - start));
        commitMetrics.observe(committer.table());
        maintenance.afterCommit(counts.files());
    }

    private void commitUpTo(long checkpointId) throws IOException, InterruptedException {
        while (!sealed.isEmpty() && sealed.element().checkpointId() <= checkpointId) {
            Sealed next = sealed.remove();
            commit(next.commit(), next.writers());
        }
    }
}
