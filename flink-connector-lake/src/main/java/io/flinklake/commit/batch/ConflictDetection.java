package io.flinklake.commit.batch;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.CommitValidation;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.RowChanges;
import io.flinklake.write.rowlevel.StatementKind;
import io.flinklake.write.rowlevel.TableRead;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * Checks whether commits made since a statement read the table conflict with that statement. It compares rows and not
 * only files, so a commit that merely touched the same file is no conflict.
 */
final class ConflictDetection {
    private final WritePlan plan;
    private final CommitValidation rules;
    private final Table now;

    ConflictDetection(WritePlan plan, Table now) {
        this.plan = plan;
        this.rules = plan.validation();
        this.now = now;
    }

    void check(RowChanges changes) {
        // The result can depend on rows that the statement does not change: those that a MERGE matches, or that a
        // subquery reads.
        boolean dependsOnOtherRows =
                rules.statement() == StatementKind.MERGE || rules.reads().size() > 1;
        TableRead source = rules.rowSource().filter(this::isOutdated).orElse(null);
        // Two deletes of the same row do not conflict, unless the other delete was part of an update.
        if (source != null
                && !(rules.statement() == StatementKind.DELETE
                        && allCommitsSinceMatch(source, ConflictDetection::deletesOrAppends))) {
            checkRowsAreStillThere(source, changes.removed());
        }
        if (!rules.statement().isSerializable(plan.layout().properties())) {
            return;
        }
        for (TableRead read : rules.reads()) {
            if (isOutdated(read) && !allCommitsSinceMatch(read, SnapshotKinds::isOwnCompaction)) {
                Filter filter =
                        read.findsRows() ? Filter.and(List.of(read.filter(), changes.joinable())) : read.filter();
                SnapshotScan before = read.target();
                SnapshotScan after = before.withTable(now);
                if (holdsOtherRows(after, before, filter)) {
                    throw conflict("added or updated rows that this statement would have read");
                }
                if (dependsOnOtherRows && holdsOtherRows(before, after, filter)) {
                    throw conflict("deleted or updated rows that this statement read");
                }
            }
        }
    }

    private void checkRowsAreStillThere(TableRead source, FilePositions removed) {
        Map<String, FileScanTask> before = source.target().entries(source.filter());
        SnapshotScan current = source.target().withTable(now);
        Map<String, FileScanTask> after = current.entries(source.filter());
        try (TaskReader reader = new TaskReader(current, new ScanCounts())) {
            for (String path : removed.files()) {
                if (!before.containsKey(path) || !after.containsKey(path)) {
                    throw conflict("removed or rewrote " + path + ", in which this statement changes rows");
                }
                FileTask old = IcebergFiles.task(before.get(path));
                FileTask file = IcebergFiles.task(after.get(path));
                if (!hasSameDeletes(old, file)) {
                    RoaringBitmap gone = reader.positions(old, Filter.all());
                    gone.andNot(reader.positions(file, Filter.all()));
                    if (RoaringBitmap.intersects(gone, removed.of(path))) {
                        throw conflict("deleted or updated rows that this statement changes too");
                    }
                }
            }
        }
    }

    /**
     * Whether {@code state} has a row that passes the filter and that {@code other} does not have at the same file and
     * position.
     */
    private static boolean holdsOtherRows(SnapshotScan state, SnapshotScan other, Filter filter) {
        Map<String, FileTask> others = new HashMap<>();
        other.plan(filter, new ScanCounts()).forEach(file -> others.put(file.path(), file));
        try (TaskReader reader = new TaskReader(state, new ScanCounts());
                TaskReader otherReader = new TaskReader(other, new ScanCounts())) {
            for (FileTask file : state.plan(filter, new ScanCounts())) {
                FileTask twin = others.get(file.path());
                if (twin == null || !hasSameDeletes(file, twin)) {
                    RoaringBitmap rows = reader.positions(file, filter);
                    if (twin != null) {
                        rows.andNot(otherReader.positions(twin, filter));
                    }
                    if (!rows.isEmpty()) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private static boolean hasSameDeletes(FileTask file, FileTask other) {
        return Set.copyOf(file.deletes()).equals(Set.copyOf(other.deletes()));
    }

    private boolean isOutdated(TableRead read) {
        Snapshot current = now.currentSnapshot();
        Long id = read.target().snapshotId();
        if (id != null && now.snapshot(id) == null) {
            throw conflict("expired the snapshot that this statement read");
        }
        return !Objects.equals(id, current == null ? null : current.snapshotId());
    }

    /**
     * Whether the current snapshot descends from the one that was read, and every commit since then matches
     * {@code kind}.
     */
    private boolean allCommitsSinceMatch(TableRead read, Predicate<Snapshot> kind) {
        Snapshot snapshot = now.currentSnapshot();
        while (snapshot != null && kind.test(snapshot)) {
            Long parent = snapshot.parentId();
            if (Objects.equals(parent, read.target().snapshotId())) {
                return true;
            }
            snapshot = parent == null ? null : now.snapshot(parent);
        }
        return false;
    }

    /**
     * Whether a commit only deletes or only appends. An overwrite that adds no data file counts as a delete, because
     * Iceberg reports that operation when a data file is removed together with its deletion vector.
     */
    private static boolean deletesOrAppends(Snapshot commit) {
        return DataOperations.DELETE.equals(commit.operation())
                || SnapshotKinds.isAppend(commit)
                || (DataOperations.OVERWRITE.equals(commit.operation())
                        && commit.summary().containsKey(SnapshotSummary.DELETED_FILES_PROP)
                        && !commit.summary().containsKey(SnapshotSummary.ADDED_FILES_PROP));
    }

    private CommitRefusedException conflict(String what) {
        return refusal(plan, what);
    }

    /**
     * Builds the error for a conflict.
     *
     * @param what what the other commit did, worded to follow "a concurrent commit, which"
     */
    static CommitRefusedException refusal(WritePlan plan, String what) {
        String statement = plan.partitions().replacement() instanceof OverwriteScope.Nothing
                ? plan.validation().statement().toString()
                : "INSERT OVERWRITE";
        return new CommitRefusedException(
                "Cannot commit %s to table %s: it conflicts with a concurrent commit, which %s. Nothing was changed. Run the statement again."
                        .formatted(statement, plan.table(), what));
    }
}
