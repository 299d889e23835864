package io.flinklake.commit.tombstone;

import static java.util.Objects.requireNonNull;

import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * The primary keys of frozen rows that have expired or were erased. Streams still count those rows, and rely on the key being unique, so
 * such a key must stay as frozen as it was while its row was in the table.
 */
public final class ExpiredKeys implements AutoCloseable {
    private final TableLocation location;
    private final TombstoneLookup tombstones;

    /** Creates a lookup that may take this much local disk space for its cache. */
    public ExpiredKeys(TableLocation location, long cacheBytes) {
        this.location = location;
        this.tombstones = new TombstoneLookup(location, TombstoneFile.Kind.EXPIRED, cacheBytes);
    }

    /** Writes tombstones for the rows that a commit removes, and returns their temporary files. */
    public static List<TombstoneFile> write(
            TableLocation location, Table table, List<Integer> keyIds, Map<FileScanTask, RoaringBitmap> removed)
            throws IOException {
        SnapshotScan keys = SnapshotScan.ofFields(location, table, keyIds);
        KeyHasher hasher = hasher(keys, keyIds);
        TombstoneWriter writer = new TombstoneWriter(location);
        for (Map.Entry<FileScanTask, RoaringBitmap> rows : removed.entrySet()) {
            KeyChunks.read(
                    IcebergFiles.task(rows.getKey()).withoutDeletes().selecting(rows.getValue()), keys, chunk -> {
                        for (Batch batch : chunk) {
                            VectorRow key = new VectorRow(batch.columns());
                            for (int row = 0; row < batch.size(); row++) {
                                writer.add(hasher.hash(key.at(row)), new byte[0]);
                            }
                        }
                    });
        }
        return writer.complete();
    }

    /** The hasher for this kind of tombstones, given a scan of the key columns. */
    public static KeyHasher hasher(SnapshotScan keys, List<Integer> keyIds) {
        return new KeyHasher(keys, keyIds, List.of());
    }

    /** The positions of a new file's rows whose keys have expired, and have not been put back by force since. */
    public RoaringBitmap positionsIn(FileTask file, Table table, List<Integer> keyIds) {
        tombstones.moveTo(table);
        if (tombstones.isEmpty() || keyIds.isEmpty()) {
            return new RoaringBitmap();
        }
        SnapshotScan keys = SnapshotScan.ofFields(location, table, keyIds);
        RoaringBitmap expired = tombstones.positionsIn(file, keys, hasher(keys, keyIds));
        if (expired.isEmpty()) {
            return expired;
        }
        KeyLookup lookup = new KeyLookup(keys);
        FilePositions holders = lookup.rowsWithKeysIn(List.of(file.selecting(expired)), any -> true);
        Map<String, FileScanTask> entries = holders.files().isEmpty() ? Map.of() : keys.entries(Filter.all());
        Set<List<SortableValue>> live = new HashSet<>();
        holders.files()
                .forEach(path -> lookup.positions(
                        IcebergFiles.task(requireNonNull(entries.get(path))).selecting(holders.of(path)), live::add));
        return live.isEmpty() ? expired : lookup.positions(file.selecting(expired), key -> !live.contains(key));
    }

    @Override
    public void close() {
        tombstones.close();
    }
}
