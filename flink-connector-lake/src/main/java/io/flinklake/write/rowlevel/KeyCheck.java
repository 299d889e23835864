package io.flinklake.write.rowlevel;

import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a table's rows allow a new primary key: no key may be duplicated or contain NULL. It compares hashes of
 * the keys first, and the keys themselves only where hashes collide. To bound memory, a large table is read in several
 * passes, each of which covers a part of the hashes.
 */
public final class KeyCheck {
    /** 64 MiB of hashes. */
    private static final int KEYS_PER_PASS = 8 << 20;

    private static final XxHash HASH = new XxHash();

    private final String name;
    private final SnapshotScan keys;
    private final List<FileTask> files;

    private interface Visitor {
        void accept(List<@Nullable SortableValue> key, FileTask file, long position);
    }

    private KeyCheck(String name, SnapshotScan keys) {
        this.name = name;
        this.keys = keys;
        this.files = keys.plan(Filter.all(), new ScanCounts());
    }

    public static void run(String name, TableLocation location, Table table, List<Integer> keyIds) {
        run(name, location, table, keyIds, KEYS_PER_PASS);
    }

    static void run(String name, TableLocation location, Table table, List<Integer> keyIds, int keysPerPass) {
        if (TableUtil.formatVersion(table) < 2
                || Boolean.parseBoolean(table.properties().get(DeclaredTable.APPEND_ONLY))) {
            throw new ValidationException(
                    "Cannot give table %s a primary key: no row of it could be replaced. It needs 'format-version' 2 or 3, and must not be 'append-only'."
                            .formatted(name));
        }
        KeyCheck check = new KeyCheck(name, SnapshotScan.ofFields(location, table, keyIds));
        long passes = check.files.stream().mapToLong(FileTask::rowCount).sum() / keysPerPass + 1;
        for (long pass = 0; pass < passes; pass++) {
            check.checkShare(pass, passes);
        }
    }

    private void checkShare(long pass, long passes) {
        LongStream.Builder share = LongStream.builder();
        forEachKey((key, file, position) -> {
            long hash = hash(key);
            if (Math.floorMod(hash, passes) == pass) {
                share.add(hash);
            }
        });
        long[] hashes = share.build().sorted().toArray();
        for (int i = 1; i < hashes.length; i++) {
            if (hashes[i] == hashes[i - 1]) {
                checkDistinct(hashes[i]);
            }
        }
    }

    /**
     * Scans again to compare the keys that have this hash. Different keys rarely collide, so the extra scan nearly
     * always finds a duplicate and ends the check.
     */
    private void checkDistinct(long shared) {
        Set<List<@Nullable SortableValue>> seen = new HashSet<>();
        forEachKey((key, file, position) -> {
            if (hash(key) == shared && !seen.add(key)) {
                throw new ValidationException(
                        "Cannot give table %s this primary key: several rows have the key %s. Delete or update all but one of them first."
                                .formatted(name, new KeyLookup(keys).describe(file, Math.toIntExact(position))));
            }
        });
    }

    private void forEachKey(Visitor visitor) {
        try (TaskReader reader = new TaskReader(keys, new ScanCounts())) {
            for (FileTask file : files) {
                try (FileScan scan = reader.scan(file, RowScope.WHOLE_FILE, keys.leafColumns(), Filter.all())) {
                    for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                        for (int row = 0; row < batch.size(); row++) {
                            visitor.accept(batch.sortableValues(row), file, batch.position(row));
                        }
                    }
                }
            }
        }
    }

    private long hash(List<@Nullable SortableValue> key) {
        long hash = 0;
        for (int i = 0; i < key.size(); i++) {
            SortableValue part = key.get(i);
            if (part == null) {
                throw new ValidationException(
                        "Cannot give table %s this primary key: column '%s' holds NULL. Update or delete those rows first."
                                .formatted(name, keys.leafColumns().get(i).name()));
            }
            long value = part instanceof SortableValue.OfLong number ? number.value() : HASH.hashBytes(part.asBytes());
            hash = HASH.hashBytes(
                    ByteBuffer.allocate(Long.BYTES).putLong(hash ^ value).array());
        }
        return hash;
    }
}
