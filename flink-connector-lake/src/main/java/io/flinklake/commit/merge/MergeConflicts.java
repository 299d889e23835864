package io.flinklake.commit.merge;

import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.tombstone.TombstoneLookup;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.LiveFiles;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.value.SortableValue;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Finds the keys of a merge for which the table has changed since the state that the merge was based on. */
final class MergeConflicts {
    /** With more keys than this, it is cheaper to merge all changes again than to hold the keys in memory. */
    private static final int MAX_KEYS = 500_000;

    private final Set<List<SortableValue>> keys = new HashSet<>();
    private final Set<String> addedFiles = new HashSet<>();
    private final MergeResult merged;
    private final KeyLookup lookup;

    /** Whether a row that the merge has read may still be live for one of the {@link #keys}. */
    private boolean needsOldRows;

    private boolean isTooMany;

    private MergeConflicts(MergeResult merged, MergeSchema schema) {
        this.merged = merged;
        this.lookup = new KeyLookup(schema.keys);
    }

    /**
     * Returns the conflicts with the table's current state, or null if all keys must be merged again. The merger is left at
     * any snapshot.
     */
    static @Nullable MergeConflicts find(
            WritePlan plan, Table table, TableMerger merger, List<WrittenFile> changes, MergeResult merged) {
        Long start = merged.basis.snapshotId();
        List<Snapshot> commits = SnapshotCommit.after(start, table).orElse(null);
        if (commits == null || (start != null && table.snapshot(start) == null)) {
            return null;
        }
        StoredKeys view = merger.view(table);
        MergeConflicts conflicts = new MergeConflicts(merged, view.schema);
        conflicts.needsOldRows = !commits.stream().allMatch(SnapshotKinds::isOwn);
        try {
            merger.moveTo(table, start == null ? null : table.snapshot(start));
            conflicts.addChangedRows(merger.moveTo(table, table.currentSnapshot()), view, changes);
            conflicts.addDeletedKeys(plan, table, view.schema, changes);
        } catch (RuntimeException e) {
            if (ExceptionUtils.findThrowable(e, NotFoundException.class).isEmpty()) {
                throw e;
            }
            // The files of the earlier snapshot have expired.
            return null;
        }
        return conflicts.isTooMany ? null : conflicts;
    }

    Set<List<SortableValue>> keys() {
        return keys;
    }

    /** The part of a live file in which the keys may have rows; null if there is none. */
    @Nullable
    FileTask partOf(FileTask file) {
        if (addedFiles.contains(file.path())) {
            return file;
        }
        return needsOldRows && merged.read.hasAnyIn(file.path()) ? file.selecting(merged.read.of(file.path())) : null;
    }

    private void addChangedRows(List<LiveFiles.Change> changedFiles, StoredKeys view, List<WrittenFile> changes) {
        SnapshotScan keyScan = view.schema.keys;
        try (TaskReader reader = new TaskReader(keyScan, new ScanCounts())) {
            for (LiveFiles.Change change : changedFiles) {
                FileTask file = IcebergFiles.task(change.either());
                if (change.before() == null) {
                    addedFiles.add(file.path());
                } else if (merged.read.hasAnyIn(file.path())) {
                    RoaringBitmap live =
                            change.after() == null ? new RoaringBitmap() : reader.positions(file, Filter.all());
                    addKeys(file.withoutDeletes(), RoaringBitmap.andNot(merged.read.of(file.path()), live));
                }
            }
        }
        if (!addedFiles.isEmpty() && !isTooMany) {
            List<FileTask> added = addedFiles.stream().map(view.files::task).toList();
            FilePositions newRows =
                    new KeyLookup(keyScan, any -> added, FilePruner.NONE).rowsWithSameKeys(changes, any -> true);
            newRows.files().forEach(path -> addKeys(view.files.task(path), newRows.of(path)));
        }
    }

    /** A delete of a key that had no row leaves no trace but its tombstone. */
    private void addDeletedKeys(WritePlan plan, Table table, MergeSchema schema, List<WrittenFile> changes) {
        try (TombstoneLookup tombstones = new TombstoneLookup(plan.location(), TombstoneFile.Kind.DELETED, 0)) {
            tombstones.moveTo(table, file -> !merged.basis.tombstones().contains(file));
            int before = keys.size();
            changes.forEach(file ->
                    addKeys(file.toTask(), tombstones.positionsIn(file.toTask(), schema.keys, schema.newHasher())));
            needsOldRows |= keys.size() > before;
        }
    }

    private void addKeys(FileTask file, RoaringBitmap positions) {
        isTooMany |= keys.size() + positions.getLongCardinality() > MAX_KEYS;
        if (!isTooMany && !positions.isEmpty()) {
            lookup.positions(file.selecting(positions), keys::add);
        }
    }
}
