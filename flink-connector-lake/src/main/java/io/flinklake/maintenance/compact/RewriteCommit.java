package io.flinklake.maintenance.compact;

import static io.flinklake.scan.SnapshotKinds.REWRITE_ID;
import static java.util.Objects.requireNonNull;

import io.flinklake.commit.CommitAttempt;
import io.flinklake.commit.RowMoves;
import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.TableUpdates;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.metastore.Sidecars;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.scan.deletes.ChangedRows;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.Waterline;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.rowlevel.DeleteFileWriter;
import io.flinklake.write.rowlevel.FilePositions;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Replaces the input files with the rewritten ones, in one snapshot that changes no row. Positions that were deleted in
 * the meantime are deleted in the new files too, so that a stream of upserts does not make every compaction conflict.
 */
final class RewriteCommit {

    private final RewritePlan plan;
    private final List<RewriteResult> groups;
    private final String id = UUID.randomUUID().toString();

    /**
     * The groups of an attempt whose outcome is unknown. Their files may be in the table, so they must not be deleted.
     */
    private final Set<RewriteResult> doubtful = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Tells a statement that races with this commit where its rows have moved. */
    private final String sidecar;

    private RewriteCommit(RewritePlan plan, List<RewriteResult> groups) {
        this.plan = plan;
        this.groups = groups;
        this.sidecar = Sidecars.folder(plan.location()) + "/" + id + RowMoves.EXTENSION;
    }

    /**
     * Commits the groups, and returns those that were committed. The others are skipped, typically because a concurrent
     * commit has rewritten their inputs or restored deleted rows in them.
     */
    static List<RewriteResult> run(RewritePlan plan, List<RewriteResult> groups, Lock commitLock) throws IOException {
        FileIO io = plan.location().io();
        Map<Boolean, List<RewriteResult>> intact =
                groups.stream().collect(Collectors.partitioningBy(group -> group.isIntact(io)));
        requireNonNull(intact.get(false)).forEach(group -> group.discard(io));
        RewriteCommit commit = new RewriteCommit(plan, requireNonNull(intact.get(true)));
        try {
            commit.writeSidecar(io);
            List<RewriteResult> held = TableUpdates.retrying(plan.location(), commitLock, commit::attempt);
            commit.groups.stream()
                    .filter(group -> !held.contains(group) && !commit.doubtful.contains(group))
                    .forEach(group -> WrittenFile.discard(io, group.files()));
            if (held.isEmpty() && commit.doubtful.isEmpty()) {
                UncommittedFiles.delete(io, List.of(commit.sidecar));
            }
            return held;
        } finally {
            UncommittedFiles.delete(
                    io, commit.groups.stream().map(RewriteResult::origins).toList());
        }
    }

    private void writeSidecar(FileIO io) throws IOException {
        try (DataOutputStream out = new DataOutputStream(
                new BufferedOutputStream(io.newOutputFile(sidecar).create()))) {
            for (RewriteResult group : groups) {
                group.appendTo(io, out);
            }
        }
    }

    private List<RewriteResult> attempt(Table table) throws IOException {
        if (!plan.target().matches(((HasTableOperations) table).operations().current())) {
            throw new CommitRefusedException(
                    "Cannot compact %s: it was deleted or replaced meanwhile.".formatted(plan.location()));
        }
        if (SnapshotCommit.isAmong(table.snapshots(), REWRITE_ID, id)) {
            return groups.stream().filter(doubtful::contains).toList();
        }
        SnapshotScan state = plan.rows().withTable(table);
        Map<String, FileScanTask> others = state.entries(Filter.all());
        RewriteResult anchor = groupToLeaveOut(table, others);
        List<RewriteResult> held = new ArrayList<>();
        List<FileScanTask> replaced = new ArrayList<>();
        List<DataFile> added = new ArrayList<>();
        Map<FileScanTask, RoaringBitmap> deletes = new LinkedHashMap<>();
        try (TaskReader reader = new TaskReader(state, new ScanCounts())) {
            for (RewriteResult group : groups) {
                FilePositions deleted =
                        group.equals(anchor) || (group.group().changesSpec() && hasLaterPartitionDeletes(table))
                                ? null
                                : deletedSince(group.group(), others, reader);
                if (deleted == null || !group.isIntact(table.io())) {
                    continue;
                }
                held.add(group);
                group.group()
                        .inputs()
                        .forEach(input -> replaced.add(
                                requireNonNull(others.remove(input.file().path()))));
                PartitionSpec spec = requireNonNull(
                        table.specs().get(plan.output().layout().spec().specId()));
                if (!deleted.files().isEmpty()) {
                    group.move(table.io(), deleted);
                }
                for (WrittenFile written : group.files()) {
                    DataFile file = written.toDataFile(spec, plan.output().sortOrderId());
                    added.add(file);
                    if (deleted.hasAnyIn(file.location())) {
                        deletes.put(IcebergFiles.entry(file, spec), deleted.of(file.location()));
                    }
                }
            }
        }
        if (!held.isEmpty()) {
            commit(table, held, replaced, obsolete(replaced, others.values()), added, deletes);
        }
        return held;
    }

    private void commit(
            Table table,
            List<RewriteResult> held,
            List<FileScanTask> replaced,
            Set<DeleteFile> obsolete,
            List<DataFile> added,
            Map<FileScanTask, RoaringBitmap> deletes)
            throws IOException {
        RewriteFiles rewrite = SnapshotCommit.start(table, Table::newRewrite)
                .validateFromSnapshot(table.currentSnapshot().snapshotId())
                .dataSequenceNumber(plan.sequenceNumber())
                .set(REWRITE_ID, id);
        Sidecars.summary(List.of(sidecar)).forEach(rewrite::set);
        Waterline waterline = Waterline.storedIn(table.properties());
        if (waterline != null) {
            waterline
                    .toProperties(new WaterlineLevels(plan.location(), waterline).after(table, table.currentSnapshot()))
                    .forEach(rewrite::set);
        }
        replaced.forEach(entry -> rewrite.deleteFile(entry.file()));
        obsolete.forEach(rewrite::deleteFile);
        added.forEach(rewrite::addFile);
        DeleteFileWriter deleteFiles = new DeleteFileWriter(table, plan.output().dataFolder());
        deleteFiles.write(TableUtil.formatVersion(table), deletes).forEach(rewrite::addFile);
        try {
            SnapshotCommit.commit(rewrite);
        } catch (CommitAttempt.LostRace e) {
            deleteFiles.discard();
            throw e;
        } catch (CommitStateUnknownException e) {
            doubtful.addAll(held);
            throw e;
        }
    }

    /**
     * Returns a group that must be left out of the commit, or null if there is none. Iceberg drops each delete file
     * that is older than all remaining data files, without considering the new files, which may still need it. Keeping
     * one group's old inputs in the table prevents that.
     */
    private @Nullable RewriteResult groupToLeaveOut(Table table, Map<String, FileScanTask> live) {
        Map<String, FileScanTask> staying = new HashMap<>(live);
        groups.forEach(group -> group.group()
                .inputs()
                .forEach(input -> staying.remove(input.file().path())));
        long oldest = staying.values().stream()
                .mapToLong(entry -> IcebergFiles.sequenceNumber(entry.file()))
                .reduce(((HasTableOperations) table).operations().current().lastSequenceNumber(), Math::min);
        return groups.stream()
                .filter(group -> group.group().inputs().stream()
                        .flatMap(
                                input -> Stream.ofNullable(live.get(input.file().path())))
                        .flatMap(entry -> entry.deletes().stream())
                        .anyMatch(file -> isLaterEquality(file) && IcebergFiles.sequenceNumber(file) < oldest))
                .findFirst()
                .orElse(null);
    }

    /**
     * Whether a partitioned equality delete was committed after the planned snapshot. Such a delete applies to files by
     * spec and partition, so after repartitioning it could miss rows that it should delete, or delete rows that it did
     * not apply to before.
     */
    private boolean hasLaterPartitionDeletes(Table table) throws IOException {
        Snapshot current = table.currentSnapshot();
        for (ManifestFile manifest : current == null ? List.<ManifestFile>of() : current.deleteManifests(table.io())) {
            if (manifest.sequenceNumber() > plan.sequenceNumber()
                    && requireNonNull(table.specs().get(manifest.partitionSpecId()))
                            .isPartitioned()) {
                try (ManifestReader<DeleteFile> files =
                        ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
                    if (StreamSupport.stream(files.spliterator(), false).anyMatch(this::isLaterEquality)) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    /**
     * Whether this is an equality delete from after the planned snapshot. It applies to the new files too, because they
     * take that snapshot's sequence number.
     */
    private boolean isLaterEquality(DeleteFile file) {
        return file.content() == FileContent.EQUALITY_DELETES
                && IcebergFiles.sequenceNumber(file) > plan.sequenceNumber();
    }

    /** The positions of each input that have been deleted since; null if the group cannot be committed. */
    private @Nullable FilePositions deletedSince(
            RewritePlan.Group group, Map<String, FileScanTask> live, TaskReader reader) {
        FilePositions deleted = new FilePositions();
        for (RewritePlan.Input input : group.inputs()) {
            FileScanTask entry = live.get(input.file().path());
            if (entry == null) {
                return null;
            }
            FileTask then = input.file();
            FileTask now = IcebergFiles.task(entry);
            // The equality deletes up to the planned snapshot must be unchanged. Only a rollback can add or remove one.
            List<DeleteSource> applied = then.deletes().stream()
                    .filter(DeleteSource.Equalities.class::isInstance)
                    .toList();
            long earlier = entry.deletes().stream()
                    .filter(file -> file.content() == FileContent.EQUALITY_DELETES && !isLaterEquality(file))
                    .count();
            if (earlier != applied.size() || !now.deletes().containsAll(applied)) {
                return null;
            }
            ChangedRows changed = Set.copyOf(then.deletes()).equals(Set.copyOf(now.deletes()))
                    ? new ChangedRows(new RoaringBitmap(), new RoaringBitmap())
                    : reader.changedSince(then.withoutEqualityDeletes().deletes(), now.withoutEqualityDeletes());
            // Iceberg lets a rewrite add delete files only if it also removes some. Only a file-scoped one is sure to
            // be removed, because one that other data files share has to stay.
            boolean canMove =
                    changed.deleted().isEmpty() || entry.deletes().stream().anyMatch(ContentFileUtil::isFileScoped);
            if (!changed.revived().isEmpty() || !canMove) {
                return null;
            }
            deleted.of(then.path()).or(changed.deleted());
        }
        return deleted;
    }

    /** The delete files that only the replaced files needed. */
    private Set<DeleteFile> obsolete(List<FileScanTask> replaced, Collection<FileScanTask> others) {
        Set<DeleteFile> obsolete = DeleteFileSet.create();
        replaced.forEach(entry -> obsolete.addAll(entry.deletes()));
        others.forEach(entry -> entry.deletes().forEach(obsolete::remove));
        obsolete.removeIf(this::isLaterEquality);
        return obsolete;
    }
}
