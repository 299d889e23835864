package io.flinklake.commit.batch;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.RowRemoval;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Tracks concurrent commits during an INSERT OVERWRITE whose query reads the table that it overwrites. The result must
 * be as if the overwrite had committed first, so rows that were added after the query's snapshot (the read snapshot)
 * are kept. A commit that changed older rows of a replaced partition is a conflict, since the overwrite would bring
 * their old values back.
 *
 * <p>One instance serves all attempts of a commit, so that each retry reads only the newest snapshots.
 */
final class ConcurrentAppends {
    private final WritePlan plan;
    private final List<WrittenFile> written;

    /** The live files that hold only rows added after the read snapshot, by path. */
    private final Map<String, DataFile> appended = new HashMap<>();

    /** The paths of all data files added after the read snapshot, including the output of compactions. */
    private final Set<String> newFiles = new HashSet<>();

    /** The paths of the new files from which rows have been deleted. */
    private final Set<String> withDeletes = new HashSet<>();

    private final List<DataFile> copies = new ArrayList<>();
    private @Nullable Long position;

    /**
     * Starts tracking at the read snapshot.
     *
     * @param snapshotId the snapshot that the query read; null if the table had none
     */
    ConcurrentAppends(WritePlan plan, List<WrittenFile> written, @Nullable Long snapshotId) {
        this.plan = plan;
        this.written = written;
        this.position = snapshotId;
    }

    /** Processes the commits up to the table's current snapshot, and refuses the overwrite if one conflicts with it. */
    void advance(Table table, ReplacedFiles partitions) throws IOException {
        Deque<Snapshot> commits = new ArrayDeque<>();
        Long id =
                table.currentSnapshot() == null ? null : table.currentSnapshot().snapshotId();
        while (!Objects.equals(id, position)) {
            Snapshot commit = id == null ? null : table.snapshot(id);
            if (commit == null) {
                throw conflict("rolled the table back, or expired snapshots since the one that this statement read");
            }
            commits.addFirst(commit);
            id = commit.parentId();
        }
        Map<Integer, Predicate<ContentFile<?>>> bySpec = new HashMap<>();
        table.specs().forEach((specId, spec) -> bySpec.put(specId, partitions.mightOverlap(spec)));
        Predicate<ContentFile<?>> isReplaced =
                file -> requireNonNull(bySpec.get(file.specId())).test(file);
        try {
            follow(table, commits, partitions, isReplaced);
        } catch (RuntimeException e) {
            // The committer retries when a file is missing, but a half-processed commit cannot be processed again. So
            // report a conflict instead.
            throw ExceptionUtils.findThrowable(e, NotFoundException.class).isPresent()
                    ? conflict("expired snapshots since the one that this statement read")
                    : e;
        }
    }

    private void follow(
            Table table, Deque<Snapshot> commits, ReplacedFiles partitions, Predicate<ContentFile<?>> isReplaced)
            throws IOException {
        for (Snapshot commit : commits) {
            SnapshotChanges changes =
                    SnapshotChanges.builderFor(table).snapshot(commit).build();
            changes.addedDataFiles().forEach(file -> newFiles.add(file.location()));
            if (SnapshotKinds.isOwnCompaction(commit)) {
                followCompaction(table, commit, changes, partitions);
            } else {
                followWrite(changes, isReplaced);
            }
            changes.addedDeleteFiles().forEach(file -> withDeletes.add(referencedFile(file)));
            position = commit.snapshotId();
        }
    }

    /** Whether a live file holds only rows added after the read snapshot, and so must be kept. */
    boolean holds(DataFile file) {
        return appended.containsKey(file.location());
    }

    /** Copies of appended files that the overwrite must add along with its own files: see {@link #followCompaction}. */
    List<DataFile> copies() {
        return copies;
    }

    /**
     * Refuses the overwrite if it would replace a concurrently added row that has the same primary key.
     *
     * @param replaced the files that the overwrite removes entirely
     */
    void checkKeys(RowRemoval removal, List<DataFile> replaced) {
        Set<String> spared = new HashSet<>(newFiles);
        replaced.forEach(file -> spared.remove(file.location()));
        if (removal.removedRows.keySet().stream()
                .anyMatch(entry -> spared.contains(entry.file().location()))) {
            throw keyConflict();
        }
    }

    /** Deletes the copied files. Call it only if the overwrite is known not to have committed. */
    void deleteCopies(FileIO io) {
        UncommittedFiles.delete(io, copies.stream().map(DataFile::location).toList());
    }

    private void followWrite(SnapshotChanges changes, Predicate<ContentFile<?>> isReplaced) {
        changes.addedDataFiles().forEach(file -> appended.put(file.location(), file));
        for (DeleteFile file : changes.addedDeleteFiles()) {
            if (isReplaced.test(file) && !appended.containsKey(referencedFile(file))) {
                throw rowConflict();
            }
        }
        for (DataFile file : changes.removedDataFiles()) {
            if (appended.remove(file.location()) == null && isReplaced.test(file)) {
                throw rowConflict();
            }
        }
    }

    /**
     * Processes a concurrent compaction. If it merged appended rows with older ones, the overwrite must remove its
     * output, and so adds the appended files back. They are added as copies: under their original paths, Iceberg's
     * snapshot expiry would delete them as files that the compaction removed.
     */
    private void followCompaction(Table table, Snapshot commit, SnapshotChanges changes, ReplacedFiles partitions)
            throws IOException {
        List<DataFile> inputs = new ArrayList<>();
        boolean mixes = false;
        for (DataFile file : changes.removedDataFiles()) {
            DataFile input = appended.remove(file.location());
            if (input == null) {
                mixes = true;
            } else {
                inputs.add(input);
            }
        }
        if (!mixes) {
            changes.addedDataFiles().forEach(file -> appended.put(file.location(), file));
            return;
        }
        for (DataFile input : inputs) {
            List<DataFile> inReplacedPartition = new ArrayList<>();
            partitions.collect(List.of(input), requireNonNull(table.specs().get(input.specId())), inReplacedPartition);
            if (!inReplacedPartition.isEmpty()) {
                if (withDeletes.contains(input.location())) {
                    throw conflict(
                            "compacted new rows, some of them deleted, together with rows that this statement read");
                }
                copies.add(copy(table, input));
            }
        }
        checkKeysIn(table, commit, inputs);
    }

    /** Refuses the overwrite if one of its primary keys is in an appended file that a compaction has removed. */
    private void checkKeysIn(Table table, Snapshot compaction, List<DataFile> inputs) {
        List<Integer> keyIds = plan.validation().keyIds();
        if (keyIds.isEmpty() || inputs.isEmpty()) {
            return;
        }
        TableMetadata before = TableMetadata.buildFrom(
                        ((HasTableOperations) table).operations().current())
                .setBranchSnapshot(compaction.parentId(), SnapshotRef.MAIN_BRANCH)
                .build();
        SnapshotScan keys = SnapshotScan.ofFields(
                plan.location(), new BaseTable(new StaticTableOperations(before, table.io()), plan.table()), keyIds);
        Set<String> paths = inputs.stream().map(DataFile::location).collect(Collectors.toSet());
        FilePositions holders = new KeyLookup(keys).rowsWithSameKeys(written, paths::contains);
        if (paths.stream().anyMatch(path -> !holders.of(path).isEmpty())) {
            throw keyConflict();
        }
    }

    private DataFile copy(Table table, DataFile file) throws IOException {
        String path = plan.dataFolder() + "/"
                + file.format().addExtension(UUID.randomUUID().toString());
        try (InputStream in = table.io().newInputFile(file.location()).newStream();
                OutputStream out = table.io().newOutputFile(path).create()) {
            in.transferTo(out);
        }
        return DataFiles.builder(table.specs().get(file.specId()))
                .copy(file)
                .withPath(path)
                .build();
    }

    /** The path of the data file that a delete file applies to; empty if it may apply to several. */
    private static String referencedFile(DeleteFile file) {
        return Objects.requireNonNullElse(ContentFileUtil.referencedDataFileLocation(file), "");
    }

    private CommitRefusedException rowConflict() {
        return conflict("deleted or updated rows that this statement read and replaces");
    }

    private CommitRefusedException keyConflict() {
        return conflict("wrote a row with a primary key that this statement writes too");
    }

    private CommitRefusedException conflict(String what) {
        return ConflictDetection.refusal("INSERT OVERWRITE", plan.table(), what);
    }
}
