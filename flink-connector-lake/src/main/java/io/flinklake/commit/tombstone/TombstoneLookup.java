package io.flinklake.commit.tombstone;

import static java.util.Objects.requireNonNull;

import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.rowlevel.RowFinder;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Looks up keys among a table's tombstones of one kind. It follows the table, and caches the files on the local disk. */
public final class TombstoneLookup implements AutoCloseable {
    private final TableLocation location;
    private final TombstoneFile.Kind kind;
    private final long cacheBytes;
    private final Map<String, FileTask> tasks = new HashMap<>();
    private @Nullable RowFinder finder;
    private long keptSince;
    private long ceiling;

    public TombstoneLookup(TableLocation location, TombstoneFile.Kind kind, long cacheBytes) {
        this.location = location;
        this.kind = kind;
        this.cacheBytes = cacheBytes;
    }

    public void moveTo(Table table) {
        moveTo(table, any -> true);
    }

    /** Makes later lookups search some of the files that this state of the table lists. */
    public void moveTo(Table table, Predicate<TombstoneFile> wanted) {
        keptSince = TombstoneRetention.keptSince(kind, table.properties());
        List<TombstoneFile> files = kind.in(table.properties()).stream()
                .filter(file -> file.newestMillis() >= keptSince && wanted.test(file))
                .toList();
        ceiling = TombstoneFormat.ceilingOf(files);
        if (finder == null && files.isEmpty()) {
            return;
        }
        RowFinder rows = finder != null ? finder : newFinder(table);
        finder = rows;
        Set<String> gone = new HashSet<>(tasks.keySet());
        tasks.clear();
        for (TombstoneFile file : files) {
            FileTask task = TombstoneFormat.task(location, file);
            tasks.put(task.path(), task);
            if (!gone.remove(task.path())) {
                rows.add(task.path(), task.rowCount());
            }
        }
        gone.forEach(rows::remove);
    }

    public boolean isEmpty() {
        return tasks.isEmpty();
    }

    /**
     * Finds the tombstones of some keys, and returns the greatest version of each by the key's number.
     *
     * @param keys batches of the key columns, with no key twice. The keys are numbered from 0 across the batches
     * @param wanted whether to look up the key with a number
     */
    public Map<Integer, byte[]> find(List<Batch> keys, KeyHasher hasher, IntPredicate wanted) {
        Map<Integer, byte[]> versions = new HashMap<>();
        if (finder == null || isEmpty()) {
            return versions;
        }
        int most = keys.stream().mapToInt(Batch::size).sum();
        long[] highs = new long[most];
        long[] lows = new long[most];
        int[] numbers = new int[most];
        int count = 0;
        int number = 0;
        for (Batch batch : keys) {
            VectorRow rows = new VectorRow(batch.columns());
            for (int row = 0; row < batch.size(); row++, number++) {
                if (wanted.test(number)
                        && (ceiling == TombstoneFile.NO_CEILING
                                || Long.compareUnsigned(hasher.prefix(rows.at(row)), ceiling) < 0)) {
                    KeyHasher.Hash hash = hasher.hash(rows.at(row));
                    highs[count] = hash.high();
                    lows[count] = hash.low();
                    numbers[count++] = number;
                }
            }
        }
        Batch hashes = new Batch(
                List.of(new LongVector(highs, count, null), new LongVector(lows, count, null)), 0, new int[count], 0);
        for (RowFinder.Hit hit : count == 0 ? List.<RowFinder.Hit>of() : finder.find(List.of(hashes))) {
            if (hit.row().getLong(TombstoneFormat.MADE_AT) >= keptSince) {
                versions.merge(
                        numbers[hit.key()],
                        hit.row().getBinary(TombstoneFormat.VERSION),
                        BinaryOperator.maxBy(Arrays::compareUnsigned));
            }
        }
        return versions;
    }

    /** The positions of a file's rows whose keys have a tombstone. Of neighbouring rows with one key, it has the first. */
    public RoaringBitmap positionsIn(FileTask file, SnapshotScan keys, KeyHasher hasher) {
        RoaringBitmap positions = new RoaringBitmap();
        if (!isEmpty()) {
            KeyChunks.read(file, keys, chunk -> {
                Map<Integer, byte[]> found = find(chunk, hasher, any -> true);
                int number = 0;
                for (Batch batch : found.isEmpty() ? List.<Batch>of() : chunk) {
                    for (int row = 0; row < batch.size(); row++) {
                        if (found.containsKey(number++)) {
                            positions.add(Math.toIntExact(batch.position(row)));
                        }
                    }
                }
            });
        }
        return positions;
    }

    @Override
    public void close() {
        if (finder != null) {
            finder.close();
        }
    }

    private RowFinder newFinder(Table table) {
        RowFinder.Files files = new RowFinder.Files() {
            @Override
            public FileTask task(String path) {
                return requireNonNull(tasks.get(path));
            }

            @Override
            public List<FileTask> plan(Filter filter, Collection<String> paths) {
                return paths.stream().map(this::task).toList();
            }
        };
        return new RowFinder(
                TombstoneFormat.scan(location, table),
                List.of(TombstoneFormat.HASH_HIGH, TombstoneFormat.HASH_LOW),
                files,
                RowFinder.Share.ALL,
                cacheBytes);
    }
}
