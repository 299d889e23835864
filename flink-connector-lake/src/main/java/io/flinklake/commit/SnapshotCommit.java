package io.flinklake.commit;

import io.flinklake.write.rowlevel.DeleteFileWriter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.StreamSupport;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;

/** Adds one snapshot to one state of a table: new data files, and the delete files and removals that go with them. */
public final class SnapshotCommit {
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
            long addedRows = added.stream().mapToLong(DataFile::recordCount).sum();
            long updatedRows = Math.min(addedRows, removal.updatedRows);
            summary.forEach(update::set);
            update.set("lake.rows-inserted", Long.toString(addedRows - updatedRows));
            update.set("lake.rows-updated", Long.toString(updatedRows));
            update.set("lake.rows-deleted", Long.toString(removal.rows - updatedRows));
            commit(update);
        } catch (CommitAttempt.LostRace e) {
            deleteFiles.discard();
            throw e;
        }
    }

    public static void commit(SnapshotUpdate<?> update) {
        // Iceberg's shared pool would keep the class loader of the first job that used it.
        ExecutorService pool = Executors.newSingleThreadExecutor();
        try {
            update.scanManifestsWith(pool);
            update.writeManifestsWith(pool, 1);
            update.commit();
        } finally {
            pool.shutdownNow();
        }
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
            OverwriteFiles overwrite = table.newOverwrite();
            removal.dropped.forEach(overwrite::deleteFile);
            added.forEach(overwrite::addFile);
            return overwrite;
        }
        RowDelta delta =
                table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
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
}
