package io.flinklake.commit.batch;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.RowMoves;
import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.SnapshotCommit;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.Sidecars;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Carries a statement's changes from the snapshot at which it takes effect to the table's newest one. The result is
 * what the table would hold if the statement had committed there, and the later commits after it:
 *
 * <ul>
 *   <li>A row that a blind write has replaced or deleted stays as that write left it. The statement's new rows with
 *       such a key are deleted in the same commit that adds them.
 *   <li>Rows that were added later are not the statement's concern.
 *   <li>A row that a compaction has moved is removed from its new file.
 * </ul>
 *
 * <p>One instance serves all attempts at a commit, so that each retry reads only the newest snapshots.
 */
final class Rebase {
    private final WritePlan plan;
    private final List<WrittenFile> written;
    private final @Nullable Long start;
    private final Predicate<ContentFile<?>> inScope;

    /** The rows that the statement removes, where they are at {@link #position}. Some may be deleted already. */
    private final FilePositions removed = new FilePositions();

    /** The statement's new rows whose keys have been upserted or deleted since. */
    private final FilePositions superseded = new FilePositions();

    private @Nullable Long position;
    private @Nullable FileStatsIndex liveFiles;

    /**
     * Starts at the snapshot at which the statement takes effect.
     *
     * @param start null for the table before its first commit
     * @param removal the rows that the statement removes there
     * @param inScope whether a file may lie in a partition in which the statement removes rows
     */
    Rebase(
            WritePlan plan,
            List<WrittenFile> written,
            @Nullable Long start,
            RowRemoval removal,
            Predicate<ContentFile<?>> inScope) {
        this.plan = plan;
        this.written = written;
        this.start = start;
        this.position = start;
        this.inScope = inScope;
        removal.removedRows.forEach(
                (entry, rows) -> removed.of(entry.file().location()).or(rows));
    }

    /** Whether this rebase starts at the snapshot, and has followed no commit that was rolled back since. */
    boolean continues(@Nullable Long snapshotId, Table table) {
        return Objects.equals(start, snapshotId)
                && SnapshotCommit.after(position, table).isPresent();
    }

    /** Follows the commits up to the table's current snapshot, and refuses the statement if one conflicts with it. */
    void advance(Table table) throws IOException {
        List<FileTask> upsertedKeys = new ArrayList<>();
        List<FileTask> otherKeys = new ArrayList<>();
        try {
            for (Snapshot commit : SnapshotCommit.after(position, table).orElseThrow()) {
                SnapshotChanges changes =
                        SnapshotChanges.builderFor(table).snapshot(commit).build();
                if (SnapshotKinds.isOwnCompaction(commit)) {
                    followCompaction(table, commit, changes);
                } else if (SnapshotKinds.isBlindUpsert(commit)) {
                    addNewFiles(table, changes, upsertedKeys);
                    Sidecars.of(commit, plan.location().path())
                            .forEach(file -> upsertedKeys.add(FileTask.of(
                                    file, table.io().newInputFile(file).getLength())));
                } else {
                    checkRemovesNoRowOfOurs(changes);
                    if (!plan.validation().keyIds().isEmpty()) {
                        addNewFiles(table, changes, otherKeys);
                    }
                }
                position = commit.snapshotId();
            }
            matchKeys(table, upsertedKeys, otherKeys);
        } catch (RuntimeException e) {
            // The committer would retry when a file is missing, but commits that were followed in part cannot be
            // followed again.
            throw ExceptionUtils.findThrowable(e, NotFoundException.class).isPresent()
                    ? conflict("expired snapshots since the one that this statement read")
                    : e;
        }
    }

    /**
     * The rows to remove from the state to which this rebase has advanced.
     *
     * @param added the statement's new data files
     * @param boundedFields the fields whose column bounds the removal's entries keep
     */
    RowRemoval removal(Table table, List<DataFile> added, Set<Integer> boundedFields) {
        if (liveFiles == null) {
            liveFiles = new FileStatsIndex(
                    SnapshotScan.ofFields(plan.location(), table, List.of()), List.of(), boundedFields);
        }
        liveFiles.moveTo(table, table.currentSnapshot());
        RowRemoval removal = new RowRemoval(plan, table);
        removal.removeRows(liveFiles.target(), liveFiles::entry, removed, new FilePositions());
        added.stream()
                .filter(file -> superseded.hasAnyIn(file.location()))
                .forEach(file -> removal.removeNewRows(file, superseded.of(file.location())));
        return removal;
    }

    private void followCompaction(Table table, Snapshot commit, SnapshotChanges changes) throws IOException {
        Set<String> replaced = new HashSet<>();
        changes.removedDataFiles().forEach(file -> replaced.add(file.location()));
        for (String sidecar : Sidecars.of(commit, plan.location().path())) {
            if (sidecar.endsWith(RowMoves.EXTENSION) && replaced.stream().anyMatch(removed::hasAnyIn)) {
                RowMoves.follow(table.io().newInputFile(sidecar), replaced, removed);
            }
        }
        if (replaced.stream().anyMatch(removed::hasAnyIn)) {
            throw conflict("rewrote a file in which this statement changes rows");
        }
    }

    /** Refuses a commit that may have read and changed a row that the statement removes. */
    private void checkRemovesNoRowOfOurs(SnapshotChanges changes) {
        boolean overlaps = false;
        for (DataFile file : changes.removedDataFiles()) {
            overlaps |= removed.hasAnyIn(file.location());
        }
        for (DeleteFile file : changes.addedDeleteFiles()) {
            String dataFile = ContentFileUtil.referencedDataFileLocation(file);
            overlaps |= dataFile == null ? inScope.test(file) : removed.hasAnyIn(dataFile);
        }
        if (overlaps) {
            throw conflict("deleted or updated rows that this statement read and replaces");
        }
    }

    private void addNewFiles(Table table, SnapshotChanges changes, List<FileTask> files) {
        for (DataFile file : written.isEmpty() ? List.<DataFile>of() : changes.addedDataFiles()) {
            files.add(IcebergFiles.task(
                    IcebergFiles.entry(file, requireNonNull(table.specs().get(file.specId())))));
        }
    }

    /**
     * Looks up the keys of later commits among the statement's new rows.
     *
     * @param others the files of commits that would not have replaced such a row, and so would duplicate its key
     */
    private void matchKeys(Table table, List<FileTask> upserted, List<FileTask> others) {
        if (written.isEmpty() || (upserted.isEmpty() && others.isEmpty())) {
            return;
        }
        List<Integer> keyIds = PrimaryKeys.identifierIds(table.schema());
        if (keyIds.isEmpty()) {
            throw conflict("dropped the table's primary key");
        }
        List<FileTask> ours = written.stream().map(WrittenFile::toTask).toList();
        KeyLookup lookup =
                new KeyLookup(SnapshotScan.ofFields(plan.location(), table, keyIds), any -> ours, FilePruner.NONE);
        FilePositions duplicates = lookup.rowsWithKeysIn(others, any -> true);
        for (FileTask file : ours) {
            if (duplicates.hasAnyIn(file.path())) {
                throw plan.validation().replacesByKey()
                        ? conflict("wrote a row with a primary key that this statement writes too")
                        : RowRemoval.duplicateKey(
                                plan,
                                lookup.describe(file, duplicates.of(file.path()).first()));
            }
        }
        superseded.addAll(lookup.rowsWithKeysIn(upserted, any -> true));
    }

    private CommitRefusedException conflict(String what) {
        return ConflictDetection.refusal(plan, what);
    }
}
