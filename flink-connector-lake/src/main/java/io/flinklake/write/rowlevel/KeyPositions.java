package io.flinklake.write.rowlevel;

import static java.util.Objects.requireNonNull;

import io.flinklake.keycache.EntrySource;
import io.flinklake.keycache.KeyCache;
import io.flinklake.keycache.KeyCacheMetrics;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.data.RowData;

/** The positions of primary keys in a table's data files, in a {@link KeyCache}. Each entry's payload is its key. */
public final class KeyPositions {
    /** About what it costs to find a key in the cache. A scan that finds its rows as quickly needs no cache. */
    private static final double NANOS_PER_HIT = 2000;

    private final KeyCache cache;
    private final KeyCacheMetrics metrics;
    private final SnapshotScan table;
    private final Function<String, FileTask> files;
    private final Supplier<Predicate<RowData>> share;
    private final Predicate<RowData> inShare;
    private final KeyEncoder key = new KeyEncoder();

    /**
     * Wraps a cache whose files the caller keeps up to date.
     *
     * @param table a scan of the key columns
     * @param files returns each of the cache's files, without its deletes
     * @param share creates a test for the keys that will be looked up. Only those are cached
     */
    public KeyPositions(
            KeyCache cache,
            KeyCacheMetrics metrics,
            SnapshotScan table,
            Function<String, FileTask> files,
            Supplier<Predicate<RowData>> share) {
        this.cache = cache;
        this.metrics = metrics;
        this.table = table;
        this.files = files;
        this.share = share;
        this.inShare = share.get();
    }

    /**
     * Starts to cache more files in the background. The next lookup waits for that a while.
     *
     * @param horizon how many times as many lookups are expected as there have been so far
     */
    public void startFill(double horizon) {
        cache.startFill(horizon, paths -> {
            Map<String, FileTask> tasks = paths.stream().collect(Collectors.toMap(path -> path, files));
            return () -> new Source(table, tasks, share.get());
        });
    }

    /**
     * Adds the rows of covered files that have one of the keys to {@code found}.
     *
     * @return files narrowed to rows whose keys the cache did not keep, and which may match as well
     */
    List<FileTask> find(List<Batch> keys, FilePositions found) {
        cache.awaitFill();
        FilePositions unchecked = new FilePositions();
        KeyCache.Hits hits = (path, position, payload, start, length) -> {
            if (length == 0) {
                unchecked.of(path).add(position);
            } else if (key.is(payload, start, length)) {
                found.of(path).add(position);
            }
        };
        for (Batch batch : keys) {
            VectorRow rows = new VectorRow(batch.columns());
            for (int row = 0; row < batch.size(); row++) {
                if (!key.set(batch, row) || !inShare.test(rows.at(row))) {
                    throw new IllegalStateException("A key lies outside the share of keys that is cached");
                } else if (!cache.find(key.hash(), hits)) {
                    return List.of();
                }
            }
        }
        return unchecked.files().stream()
                .map(path -> files.apply(path).selecting(unchecked.of(path)))
                .toList();
    }

    boolean covers(String path) {
        return cache.covers(path);
    }

    boolean coversAll() {
        return cache.uncovered().isEmpty();
    }

    void recordScan(String path, long nanos, long rowsFound) {
        cache.recordScan(path, Math.max(0, (double) nanos - NANOS_PER_HIT * (double) rowsFound));
    }

    KeyCacheMetrics metrics() {
        return metrics;
    }

    private static final class Source implements EntrySource {
        private final List<ColumnRef> columns;
        private final Map<String, FileTask> files;
        private final Predicate<RowData> inShare;
        private final TaskReader reader;
        private final KeyEncoder key = new KeyEncoder();

        Source(SnapshotScan table, Map<String, FileTask> files, Predicate<RowData> inShare) {
            this.columns = table.leafColumns();
            this.files = files;
            this.inShare = inShare;
            this.reader = new TaskReader(table, new ScanCounts());
        }

        @Override
        public void read(String path, EntrySource.Sink sink) throws IOException {
            try (FileScan scan =
                    reader.scan(requireNonNull(files.get(path)), RowScope.WHOLE_FILE, columns, Filter.all())) {
                for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                    add(batch, sink);
                }
            }
        }

        private void add(Batch batch, EntrySource.Sink sink) throws IOException {
            VectorRow rows = new VectorRow(batch.columns());
            for (int row = 0; row < batch.size(); row++) {
                if (key.set(batch, row) && inShare.test(rows.at(row))) {
                    sink.add(key.hash(), batch.position(row), key.bytes, key.start, key.length);
                }
            }
        }

        @Override
        public void close() {
            reader.close();
        }
    }
}
