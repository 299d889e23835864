package io.flinklake.sink.stream;

import io.flinklake.commit.merge.MergeResult;
import io.flinklake.commit.merge.TableMerger;
import io.flinklake.commit.stream.WriterFiles;
import io.flinklake.sink.merge.ChangeWriter;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowFinder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The streaming writer of a table with a merge engine. */
final class MergingWriter implements CheckpointWriter {
    /** How long to wait for the commit of the previous flush, if its checkpoint is known to be complete and if not. */
    private static final Duration LONG_WAIT = Duration.ofSeconds(30);

    private static final Duration SHORT_WAIT = Duration.ofSeconds(1);
    private static final long MAX_POLL_MILLIS = 100;

    private final WritePlan plan;
    private final int subtask;
    private final ChangeWriter changes;
    private final KeyOwnership ownership;
    private final Predicate<RowData> isOwnKey;

    /** Whether a row since the last flush had another writer's key, as one restored from an unaligned checkpoint can. */
    private boolean sawForeignKey;

    /** Whether the next flush is the first of an INSERT OVERWRITE, which replaces the table. */
    private boolean overwrites;

    /** Whether the table may still have rows that an overwrite replaces. */
    private boolean mayHaveOldRows;

    /** A change file of the last flush that had any, and its checkpoint. The committer deletes it after the commit. */
    private @Nullable String uncommitted;

    private long uncommittedCheckpoint;
    private long completedCheckpoint = -1;

    MergingWriter(WritePlan plan, StreamWriteOperator.Task task, boolean isRestored) {
        this.plan = plan;
        this.subtask = task.subtask();
        this.ownership = task.ownership();
        this.isOwnKey = ownership.ofInput();
        this.overwrites = !isRestored && !(plan.partitions().replacement() instanceof OverwriteScope.Nothing);
        this.mayHaveOldRows = overwrites;
        this.changes = new ChangeWriter(
                plan,
                task.rowType(),
                new TableMerger.Settings(
                        task.space(),
                        task.lookups().cacheBytes(),
                        plan.waterline().request().late() == WaterlineRules.Late.DROP,
                        keys -> new RowFinder.Share(ownership.storedFraction(keys), ownership.ofStored(keys)),
                        path -> !ownership.share().isOfOtherWriter(path)),
                task.metrics());
    }

    @Override
    public void add(RowData row) throws IOException {
        sawForeignKey |= !isOwnKey.test(row);
        changes.add(row);
    }

    @Override
    public CheckpointFiles flush(long checkpointId) throws IOException, InterruptedException {
        List<WrittenFile> files = changes.flush();
        MergeResult merged = null;
        if (!files.isEmpty()) {
            plan.checkMergeOptions(plan.location().operations().current());
            merged = sawForeignKey ? null : merge(files);
            uncommitted = files.get(0).location();
            uncommittedCheckpoint = checkpointId;
        }
        sawForeignKey = false;
        overwrites = false;
        return new CheckpointFiles(subtask, new WriterFiles(files, List.of(), null, merged), List.of(), 0);
    }

    @Override
    public void checkpointCompleted(long checkpointId) {
        completedCheckpoint = Math.max(completedCheckpoint, checkpointId);
    }

    @Override
    public void close() {
        changes.close();
    }

    /**
     * A change that the engine refuses fails the job here, before a checkpoint holds it. But a refusal counts only if the table
     * has all earlier changes, and is otherwise left to the committer.
     */
    private @Nullable MergeResult merge(List<WrittenFile> files) throws IOException, InterruptedException {
        boolean isCurrent = awaitCommit();
        mayHaveOldRows &= !isCurrent || uncommitted == null;
        try {
            return changes.merge(
                    files, overwrites ? TableMerger.Into.EMPTY_TABLE : TableMerger.Into.STORED_ROWS, ownership.tag());
        } catch (CommitRefusedException e) {
            if (overwrites || (isCurrent && !mayHaveOldRows)) {
                WrittenFile.discard(plan.location().io(), files);
                throw e;
            }
            return null;
        }
    }

    /** Waits for the previous flush to reach the table. Otherwise the committer would have to merge its keys again. */
    private boolean awaitCommit() throws InterruptedException {
        long deadline =
                System.nanoTime() + (completedCheckpoint >= uncommittedCheckpoint ? LONG_WAIT : SHORT_WAIT).toNanos();
        for (long pause = 2;
                uncommitted != null
                        && plan.location().io().newInputFile(uncommitted).exists();
                pause = Math.min(2 * pause, MAX_POLL_MILLIS)) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            Thread.sleep(pause);
        }
        return true;
    }
}
