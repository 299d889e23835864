package io.flinklake.commit.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.waterline.WaterlineGuard;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * Drops the late rows from one attempt at a streaming commit, by rewriting the files that hold them. Deletion vectors
 * would be cheaper, but an append-only table cannot have any. The original files are kept until the commit succeeds,
 * because checkpointed state refers to them.
 */
final class LateRowRemoval {
    private final WritePlan plan;
    private final Table table;
    private final PendingCommit pending;
    private final List<WrittenFile> made = new ArrayList<>();
    private List<WrittenFile> files;

    LateRowRemoval(WritePlan plan, Table table, PendingCommit pending) {
        this.plan = plan;
        this.table = table;
        this.pending = pending;
        this.files = pending.files();
    }

    /** The commit without the rows that have been dropped so far. */
    PendingCommit rest() {
        return new PendingCommit(
                pending.run(),
                pending.number(),
                pending.ledgerCount(),
                pending.destination(),
                files,
                pending.deletedKeys());
    }

    long dropped() {
        return rows(pending.files()) - rows(files);
    }

    void dropFrozen(WaterlineGuard guard) throws IOException {
        PartitionSpec spec =
                requireNonNull(table.specs().get(pending.destination().specId()));
        drop(file -> guard.frozenIn(file.toDataFile(spec, pending.destination().sortOrderId())));
    }

    /**
     * Drops the new rows that are on time themselves but would replace a frozen row with the same primary key. Returns
     * false if there are none.
     */
    boolean dropReplacingFrozen(WaterlineGuard guard, RowRemoval removal) throws IOException {
        SnapshotScan keys = SnapshotScan.ofFields(
                plan.location(), table, pending.destination().keyIds());
        Set<List<SortableValue>> frozenKeys = new HashSet<>();
        removal.removedRows.forEach((entry, positions) -> {
            RoaringBitmap frozen = guard.frozenAmong(entry, positions);
            if (!frozen.isEmpty()) {
                FileTask holders = IcebergFiles.task(entry).withoutDeletes().selecting(frozen);
                forEachKey(keys, holders, (key, position) -> frozenKeys.add(key));
            }
        });
        if (frozenKeys.isEmpty()) {
            return false;
        }
        drop(file -> {
            RoaringBitmap replacing = new RoaringBitmap();
            forEachKey(keys, file.toTask(), (key, position) -> {
                if (frozenKeys.contains(key)) {
                    replacing.add(position);
                }
            });
            return replacing;
        });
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
    }

    private void drop(Function<WrittenFile, RoaringBitmap> late) throws IOException {
        List<WrittenFile> left = new ArrayList<>();
        for (WrittenFile file : files) {
            RoaringBitmap positions = late.apply(file);
            if (positions.isEmpty()) {
                left.add(file);
            } else if (positions.getLongCardinality() < file.metrics().recordCount()) {
                left.addAll(copy(file, RowScope.WHOLE_FILE.without(positions)));
            }
        }
        files = left;
    }

    private List<WrittenFile> copy(WrittenFile file, RowScope rows) throws IOException {
        List<WrittenFile> copies = new RowCopy(
                        plan.location(), table, table.schema(), plan.layout().properties())
                .write(List.of(file), rows, plan.dataFolder()).stream()
                        .map(copy -> new WrittenFile(
                                copy.location(), copy.bytes(), file.partition(), copy.metrics(), copy.splitOffsets()))
                        .toList();
        made.addAll(copies);
        return copies;
    }

    private static void forEachKey(SnapshotScan keys, FileTask file, BiConsumer<List<SortableValue>, Integer> visitor) {
        try (TaskReader reader = new TaskReader(keys, new ScanCounts());
                FileScan scan = reader.scan(file, RowScope.WHOLE_FILE, keys.leafColumns(), Filter.all())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    visitor.accept(batch.sortableValues(row), Math.toIntExact(batch.position(row)));
                }
            }
        }
    }

    private static long rows(List<WrittenFile> files) {
        return files.stream().mapToLong(file -> file.metrics().recordCount()).sum();
    }
}
