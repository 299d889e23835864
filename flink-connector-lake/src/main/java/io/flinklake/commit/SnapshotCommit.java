package io.flinklake.commit;

import io.flinklake.scan.SnapshotKinds;
import io.flinklake.write.rowlevel.DeleteFileWriter;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.apache.flink.util.concurrent.Executors;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** Adds one snapshot to one state of a table: new data files, and the delete files and removals that go with them. */
public final class SnapshotCommit {
    /** The entries of about this many files take less space than the header of one more manifest, which is 8 KB. */
    private static final int FEW_FILES = 50;

    private SnapshotCommit() {}

    /**
     * Commits the snapshot. If another writer committed first, it deletes the delete files that it wrote and throws
     * {@link CommitAttempt.LostRace}.
     */
    public static void run(
            Table table, String dataFolder, List<DataFile> added, RowRemoval removal, Map<String, String> summary)
            throws IOException {
        DeleteFileWriter deleteFiles = new DeleteFileWriter(table, dataFolder);

        try {
            SnapshotUpdate<?> update =
                    update(table, added, removal, deleteFiles.write(TableUtil.formatVersion(table), removal.deletes));
            long addedRows = added.stream().mapToLong(DataFile::recordCount).sum() - removal.supersededRows;
            long updatedRows = Math.min(addedRows, Math.min(removal.rows, removal.updatedRows));
            summary.forEach(update::set);
            update.set(SnapshotKinds.ROWS_INSERTED, Long.toString(addedRows - updatedRows));
            update.set("lake.rows-updated", Long.toString(updatedRows));
            update.set("lake.rows-deleted", Long.toString(removal.rows - updatedRows));
            commit(update);
        } catch (CommitAttempt.LostRace e) {
            deleteFiles.discard();
            throw e;
        }
    }

    /**
     * Starts an update of a table that a {@link CommitAttempt} pins. In a table of few files the update merges the
     * manifests at once. Iceberg would wait for a hundred, and meanwhile copy each one that loses a file.
     */
    public static <T> T start(Table table, Function<Table, T> update) {
        Map<String, String> totals =
                table.currentSnapshot() == null ? null : table.currentSnapshot().summary();
        boolean merges = totals != null
                && PropertyUtil.propertyAsLong(totals, SnapshotSummary.TOTAL_DATA_FILES_PROP, Long.MAX_VALUE)
                        <= FEW_FILES
                && !table.properties().containsKey(TableProperties.MANIFEST_MIN_MERGE_COUNT);
        return merges
                ? ((CommitAttempt) ((HasTableOperations) table).operations())
                        .startWith(TableProperties.MANIFEST_MIN_MERGE_COUNT, "2", () -> update.apply(table))
                : update.apply(table);
    }

    public static void commit(SnapshotUpdate<?> update) {
        // Iceberg polls another thread's work every 10 ms, several times for each commit. So do it all on this thread.
        ExecutorService pool = Executors.newDirectExecutorService();
        update.scanManifestsWith(pool);
        update.writeManifestsWith(pool, 1);
        update.commit();
    }

    /**
     * Chooses the kind of Iceberg update. That determines the snapshot's operation, which other writers use to detect
     * conflicts.
     */
    private static SnapshotUpdate<?> update(
            Table table, List<DataFile> added, RowRemoval removal, List<DeleteFile> deletes) {
        if (removal.isEmpty()) {
            AppendFiles append = table.newAppend();
            added.forEach(append::appendFile);
            return append;
        }
        if (deletes.isEmpty() && removal.superseded.isEmpty()) {
            OverwriteFiles overwrite = start(table, Table::newOverwrite);
            removal.dropped.forEach(overwrite::deleteFile);
            added.forEach(overwrite::addFile);
            return overwrite;
        }
        RowDelta delta = start(table, Table::newRowDelta)
                .validateFromSnapshot(table.currentSnapshot().snapshotId());
        removal.dropped.forEach(delta::removeRows);
        removal.superseded.forEach(delta::removeDeletes);
        deletes.forEach(delta::addDeletes);
        added.forEach(delta::addRows);
        return delta;
    }

    /** Whether the summary of any of the snapshots maps {@code key} to {@code id}. */
    public static boolean isAmong(Iterable<Snapshot> snapshots, String key, String id) {
        return StreamSupport.stream(snapshots.spliterator(), false)
                .anyMatch(snapshot -> snapshot.summary() != null
                        && id.equals(snapshot.summary().get(key)));
    }

    /** The commits after a snapshot up to the current one, oldest first; empty unless all of them are still there. */
    public static Optional<List<Snapshot>> after(@Nullable Long snapshotId, Table table) {
        return between(
                snapshotId,
                table.currentSnapshot() == null ? null : table.currentSnapshot().snapshotId(),
                table);
    }

    /** Like {@link #after}, up to any snapshot. Null stands for the table before its first commit. */
    public static Optional<List<Snapshot>> between(@Nullable Long snapshotId, @Nullable Long last, Table table) {
        Deque<Snapshot> commits = new ArrayDeque<>();
        Long id = last;
        while (!Objects.equals(id, snapshotId)) {
            Snapshot commit = id == null ? null : table.snapshot(id);
            if (commit == null) {
                return Optional.empty();
            }
            commits.addFirst(commit);
            id = commit.parentId();
        }
        return Optional.of(List.copyOf(commits));
    }
}
