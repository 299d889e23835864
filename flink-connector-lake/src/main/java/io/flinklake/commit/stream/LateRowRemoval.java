package io.flinklake.commit.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.RowCopy;
import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.waterline.WaterlineGuard;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.value.SortableValue;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.KeyLookup;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Drops or diverts the late changes of one attempt at a streaming commit, by rewriting the files that hold them. Deletion vectors
 * would be cheaper, but an append-only table cannot have any. The original files are kept until the commit succeeds,
 * because checkpointed state refers to them.
 */
final class LateRowRemoval {
    private final WritePlan plan;
    private final Table table;
    private final PendingCommit pending;
    private final @Nullable Diversion diversion;
    private final List<WrittenFile> made = new ArrayList<>();
    private final List<WrittenFile> diverted = new ArrayList<>();
    private List<WrittenFile> files;
    private List<WrittenFile> deletedKeys;
    private long dropped;

    /** @param diversion null if late changes are only counted */
    LateRowRemoval(WritePlan plan, Table table, PendingCommit pending, @Nullable Diversion diversion) {
        this.plan = plan;
        this.table = table;
        this.pending = pending;
        this.diversion = diversion;
        this.files = pending.files();
        this.deletedKeys = pending.deletedKeys();
    }

    /** The commit without the changes that have been dropped so far. */
    PendingCommit rest() {
        return pending.withFiles(files, deletedKeys);
    }

    long dropped() {
        return dropped;
    }

    /** The late table's files for all late changes of the commit, including those that the writers found. */
    List<WrittenFile> diverted() {
        return Stream.concat(pending.diverted().stream(), diverted.stream()).toList();
    }

    void dropFrozen(WaterlineGuard guard) throws IOException {
        PartitionSpec spec =
                requireNonNull(table.specs().get(pending.destination().specId()));
        Function<WrittenFile, DataFile> described =
                file -> file.toDataFile(spec, pending.destination().sortOrderId());
        dropRows(described.andThen(guard::frozenIn), RowKind.INSERT);
        dropRows(described.andThen(guard::withExpiredKeys), RowKind.UPDATE_AFTER);
    }

    /** Drops the upserts and deletes whose keys are those of frozen rows. Returns false if there are none. */
    boolean dropChangesOfFrozen(WaterlineGuard guard, RowRemoval removal) throws IOException {
        KeyLookup keys = new KeyLookup(SnapshotScan.ofFields(
                plan.location(), table, pending.destination().keyIds()));
        List<FileTask> frozenRows = new ArrayList<>();
        removal.removedRows.forEach((entry, positions) -> {
            RoaringBitmap frozen = guard.frozenAmong(entry, positions);
            if (!frozen.isEmpty()) {
                frozenRows.add(IcebergFiles.task(entry).withoutDeletes().selecting(frozen));
            }
        });
        if (frozenRows.isEmpty()) {
            return false;
        }
        Set<List<SortableValue>> frozenKeys = new HashSet<>();
        frozenRows.forEach(file -> keys.positions(file, frozenKeys::add));
        dropRows(file -> keys.positions(file.toTask(), frozenKeys::contains), RowKind.UPDATE_AFTER);
        Set<List<SortableValue>> deleted = dropDeletes(keys, frozenKeys);
        for (FileTask file : deleted.isEmpty() ? List.<FileTask>of() : frozenRows) {
            divert(file, keys.positions(file, deleted::contains), RowKind.DELETE);
        }
        return true;
    }

    /** Deletes the files that the commit did not use. Call it only if the attempt is known to have succeeded. */
    void deleteReplaced() {
        Set<String> unused = new HashSet<>();
        pending.files().forEach(file -> unused.add(file.location()));
        made.forEach(file -> unused.add(file.location()));
        files.forEach(file -> unused.remove(file.location()));
        UncommittedFiles.delete(table.io(), unused);
    }

    /** Deletes the rewritten copies. Call it only if the attempt is known to have failed. */
    void deleteMade() {
        WrittenFile.discard(table.io(), made);
        if (diversion != null) {
            diversion.discard(diverted);
        }
    }

    private void dropRows(Function<WrittenFile, RoaringBitmap> late, RowKind kind) throws IOException {
        List<WrittenFile> left = new ArrayList<>();
        for (WrittenFile file : files) {
            RoaringBitmap positions = late.apply(file);
            divert(file.toTask(), positions, kind);
            left.addAll(without(file, positions, table.schema(), plan.dataFolder()));
        }
        files = left;
    }

    /** Returns the dropped keys whose deletes are still to be diverted. */
    private Set<List<SortableValue>> dropDeletes(KeyLookup keys, Set<List<SortableValue>> frozenKeys)
            throws IOException {
        Schema key =
                TypeUtil.select(table.schema(), Set.copyOf(pending.destination().keyIds()));
        Set<List<SortableValue>> found = new HashSet<>();
        List<WrittenFile> left = new ArrayList<>();
        for (WrittenFile file : deletedKeys) {
            Set<List<SortableValue>> ofFile =
                    file.location().endsWith(LateTable.DIVERTED_KEYS + TableWriter.EXTENSION) ? new HashSet<>() : found;
            RoaringBitmap positions =
                    keys.positions(file.toTask(), each -> frozenKeys.contains(each) && ofFile.add(each));
            left.addAll(without(file, positions, key, plan.keyFolder()));
        }
        deletedKeys = left;
        return found;
    }

    private void divert(FileTask file, RoaringBitmap positions, RowKind kind) throws IOException {
        dropped += positions.getLongCardinality();
        if (diversion != null && !positions.isEmpty()) {
            diverted.addAll(diversion.copy(table, file.selecting(positions), kind));
        }
    }

    private List<WrittenFile> without(WrittenFile file, RoaringBitmap positions, Schema columns, String folder)
            throws IOException {
        if (positions.isEmpty()) {
            return List.of(file);
        }
        List<WrittenFile> copies = new RowCopy(
                        plan.location(), table, columns, plan.layout().properties())
                .without(file, positions, folder);

        made.addAll(copies);
        return copies;
    }
}
