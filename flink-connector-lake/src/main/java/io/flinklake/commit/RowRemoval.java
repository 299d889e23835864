package io.flinklake.commit;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.CommitValidation;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import io.flinklake.write.rowlevel.RowChanges;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The rows that one commit attempt removes from one state of the table, either by dropping whole data files or by
 * deleting positions.
 */
public final class RowRemoval {
    /** The data files of which no row is left. */
    final List<DataFile> dropped = new ArrayList<>();

    /** For each other file that loses rows, all of its deleted positions, old and new. */
    final Map<FileScanTask, RoaringBitmap> deletes = new LinkedHashMap<>();

    /** The existing delete files that {@link #deletes} replaces. A data file must not have two deletion vectors. */
    final List<DeleteFile> superseded = new ArrayList<>();

    /** For each data file, the positions of the live rows that this commit removes. */
    public final Map<FileScanTask, RoaringBitmap> removedRows = new LinkedHashMap<>();

    long rows;
    long updatedRows;

    /** The number of the commit's own new rows that {@link #deletes} covers. */
    long supersededRows;

    /** Whether the new rows are those of an overwrite, which were merged with each other but not with the table's. */
    private boolean ignoresStoredRows;

    private final @Nullable WritePlan plan;
    private final Table table;

    /** Creates an empty removal. Without a plan, it supports only {@link #remove}. */
    public RowRemoval(@Nullable WritePlan plan, Table table) {
        this.plan = plan;
        this.table = table;
    }

    /**
     * Finds the rows that a statement removes from this state of the table.
     *
     * @param replaced the files that an overwrite removes entirely
     * @param boundedFields the fields whose column bounds are kept in the entries of {@link #removedRows}
     */
    public static RowRemoval find(
            WritePlan plan,
            Table table,
            RowChanges changes,
            List<WrittenFile> written,
            List<DataFile> replaced,
            Set<Integer> boundedFields) {
        RowRemoval removal = new RowRemoval(plan, table);
        removal.updatedRows = changes.updated();
        removal.ignoresStoredRows =
                plan.merges() && !(plan.partitions().replacement() instanceof OverwriteScope.Nothing);
        boolean bringsKeys = !plan.validation().keyIds().isEmpty() && !written.isEmpty();
        if (table.currentSnapshot() != null
                && (bringsKeys
                        || !replaced.isEmpty()
                        || !changes.removed().files().isEmpty())) {
            removal.collect(changes, bringsKeys ? written : List.of(), replaced, boundedFields);
        }
        return removal;
    }

    /** The number of live rows that are removed. */
    public long rows() {
        return rows;
    }

    public int wholeFiles() {
        return dropped.size();
    }

    /** Counts some of the removed rows as updated, because the commit adds new versions of them. */
    public void countUpdated(long count) {
        updatedRows += count;
    }

    /** Deletes rows of a file that the same commit adds. */
    public void removeNewRows(DataFile file, RoaringBitmap positions) {
        deletes.put(IcebergFiles.entry(file, requireNonNull(table.specs().get(file.specId()))), positions);
        supersededRows += positions.getLongCardinality();
    }

    public boolean isEmpty() {
        return dropped.isEmpty() && deletes.isEmpty();
    }

    private void collect(
            RowChanges changes, List<WrittenFile> withKeys, List<DataFile> replaced, Set<Integer> boundedFields) {
        WritePlan plan = requireNonNull(this.plan);
        CommitValidation rules = plan.validation();
        SnapshotScan state = SnapshotScan.ofFields(plan.location(), table, rules.keyIds());
        Map<String, FileScanTask> live = rules.rowSource()
                .filter(source -> withKeys.isEmpty())
                .map(source -> source.target().withTable(table).entries(source.filter(), boundedFields))
                .orElseGet(() -> state.entries(Filter.all(), boundedFields));
        FilePositions removed = new FilePositions();
        removed.addAll(changes.removed());
        Set<String> kept = new HashSet<>(live.keySet());
        for (DataFile file : replaced) {
            kept.remove(file.location());
            FileScanTask entry = requireNonNull(live.get(file.location()));
            if (entry.deletes().isEmpty()) {
                // Without deletes the file need not be read, so this works for any file format.
                dropped.add(file);
                removedRows.put(entry, RoaringBitmap.bitmapOfRange(0, file.recordCount()));
                rows += file.recordCount();
            } else {
                removed.of(file.location()).add(0, file.recordCount());
            }
        }
        FilePositions holders = withKeys.isEmpty() ? new FilePositions() : keyHolders(state, kept, changes, withKeys);
        FilePositions keptHolders = new FilePositions();
        holders.files().stream()
                .filter(kept::contains)
                .forEach(path -> keptHolders.of(path).or(holders.of(path)));
        removeRows(state, live::get, removed, keptHolders);
    }

    /**
     * Adds rows to the removal, skipping those that are no longer live.
     *
     * @param live returns a data file's entry, or null if the file is no longer in the table
     * @param holders existing rows that have the same primary key as a new row. An upsert replaces them, and any other
     *     statement is refused unless it removes them anyway
     */
    public void removeRows(
            SnapshotScan state,
            Function<String, @Nullable FileScanTask> live,
            FilePositions removed,
            FilePositions holders) {
        WritePlan plan = requireNonNull(this.plan);
        CommitValidation rules = plan.validation();
        Set<String> paths = new TreeSet<>(removed.files());
        paths.addAll(holders.files());
        try (TaskReader reader = new TaskReader(state, new ScanCounts())) {
            for (String path : paths) {
                FileScanTask entry = live.apply(path);
                if (entry == null) {
                    // The file has left the table, and its rows with it. Conflict detection has already run.
                    continue;
                }
                FileTask file = IcebergFiles.task(entry);
                RoaringBitmap alive = reader.positions(file, Filter.all());
                RoaringBitmap rivals =
                        RoaringBitmap.andNot(RoaringBitmap.and(holders.of(path), alive), removed.of(path));
                if (!rivals.isEmpty() && !rules.replacesByKey()) {
                    throw duplicateKey(plan, new KeyLookup(state).describe(file, rivals.first()));
                }
                if (!rivals.isEmpty() && ignoresStoredRows) {
                    throw new CommitRefusedException(
                            "Cannot overwrite partitions of table %s: a row with the primary key %s lies in another partition, and would be replaced without being merged. Nothing was changed. Overwrite that partition too, or use INSERT INTO."
                                    .formatted(plan.table(), new KeyLookup(state).describe(file, rivals.first())));
                }
                updatedRows += rivals.getLongCardinality();
                remove(entry, alive, RoaringBitmap.or(rivals, removed.of(path)));
            }
        }
    }

    /**
     * Finds the existing rows that have the same primary key as a new row. The writers have searched the snapshot that
     * the statement started from, so only files added since then are searched here.
     */
    private FilePositions keyHolders(
            SnapshotScan state, Set<String> live, RowChanges changes, List<WrittenFile> written) {
        FilePositions holders = new FilePositions();
        holders.addAll(changes.rowsWithSameKeys());
        SnapshotScan searched = requireNonNull(plan).validation().keys();
        if (searched != null && Objects.equals(searched.snapshotId(), state.snapshotId())) {
            return holders;
        }
        // After a rollback, rows that the writers saw as deleted may be back, so then all files are searched again.
        boolean movedOn = searched != null
                && searched.snapshotId() != null
                && SnapshotUtil.isAncestorOf(table, requireNonNull(searched.snapshotId()));
        Set<String> old =
                searched != null && movedOn ? searched.entries(Filter.all()).keySet() : Set.of();
        if (!old.containsAll(live)) {
            holders.addAll(new KeyLookup(state).rowsWithSameKeys(written, path -> !old.contains(path)));
        }
        return holders;
    }

    /** Adds rows of one file, given the positions of all its live rows. */
    public void remove(FileScanTask entry, RoaringBitmap alive, RoaringBitmap positions) {
        RoaringBitmap left = RoaringBitmap.andNot(alive, positions);
        rows += alive.getLongCardinality() - left.getLongCardinality();
        if (left.isEmpty()) {
            dropped.add(entry.file());
        } else if (left.getLongCardinality() < alive.getLongCardinality()) {
            deletes.put(entry, RoaringBitmap.flip(left, 0, entry.file().recordCount()));
        } else {
            return;
        }
        removedRows.put(entry, RoaringBitmap.and(alive, positions));
        entry.deletes().stream().filter(ContentFileUtil::isFileScoped).forEach(superseded::add);
    }

    public static CommitRefusedException duplicateKey(WritePlan plan, String key) {
        return new CommitRefusedException(
                "Cannot commit %s to table %s: another row already has the primary key %s. Nothing was changed. Delete or update that row instead."
                        .formatted(plan.validation().statement(), plan.table(), key));
    }
}
