package io.flinklake.source.lookup;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.keycache.KeyCache;
import io.flinklake.keycache.KeyCacheMetrics;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.StreamBrokenException;
import io.flinklake.scan.deletes.EqualityDeletes;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.ScanMetrics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * One subtask's view of a lookup join's table. It takes the rows of a key from a {@link KeyCache} for the files that the
 * cache covers, and from a pruned scan of the others, so it answers at once while the cache fills. Not thread-safe.
 */
final class LookupTable implements AutoCloseable {
    /** A join is assumed to run for this many times as long as it has so far. */
    private static final double HORIZON = 8;

    /** The first lookups are slow for other reasons, such as class loading, and a small query has no more. */
    private static final int LOOKUPS_BEFORE_CACHING = 16;

    private static final long SCANNED_ROWS_BYTES = 8 << 20;

    private final LookupSpec spec;
    private final ScanCounts counts;
    private final KeyCacheMetrics metrics = new KeyCacheMetrics();
    private final KeyCache cache;
    private final LookupFiles files;
    private final EqualityDeletes deleteKeys = new EqualityDeletes();
    private final DeletedRows deleted;
    private final OpenFiles open;
    private final RowDataSerializer serializer;
    private final int subtask;

    /** The results of recent keys that needed a scan, for hot keys that the cache on disk cannot serve. */
    private final Cache<LookupKey, List<RowData>> scanned = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(SCANNED_ROWS_BYTES)
            .weigher((LookupKey key, List<RowData> rows) -> weight(rows))
            .build();

    /** The number of subtasks among which the keys are divided; 1 if this subtask caches them all. */
    private int shares;

    private ScanTarget target;
    private @Nullable FileRanges uncovered;
    private long uncoveredAt;
    private long lookups;
    private long refreshedAt = System.nanoTime();

    /** The rows that are still to be read from data files for some keys. */
    private static final class Reads {
        final Set<String> wholeFiles = new TreeSet<>();

        /** Single rows by file and position, each with the keys that it may match. */
        final Map<String, Map<Integer, List<LookupKey>>> rows = new HashMap<>();

        final Map<LookupKey, List<RowData>> results = new HashMap<>();
    }

    /**
     * Opens the table.
     *
     * @param shares among how many subtasks {@link LookupHash} divides the keys; 1 if it does not
     */
    LookupTable(LookupSpec spec, int subtask, int shares, MetricGroup group) {
        this.spec = spec;
        this.subtask = subtask;
        this.shares = shares;
        this.counts = new ScanCounts();
        this.cache = new KeyCache(spec.cacheBytes());
        this.files = LookupFiles.of(spec, counts);
        this.target = files.target();
        this.deleted = new DeletedRows(files, deleteKeys, counts);
        this.open = new OpenFiles(spec.scan(), deleteKeys, counts);
        this.serializer = spec.newSerializer();
        ScanMetrics.register(group, counts, ScanCounts.Kind.values());
        metrics.register(group.addGroup("lake"), cache);
        startOver();
    }

    /** Returns the rows of each key. If that fails, it refreshes the table and tries again. */
    List<List<RowData>> find(List<LookupKey> keys, int retries) {
        for (int attempt = 0; ; attempt++) {
            try {
                Duration interval = spec.refreshInterval();
                // Refresh on a retry too: the failure may mean that the files were compacted away.
                if (interval != null && (attempt > 0 || System.nanoTime() - refreshedAt >= interval.toNanos())) {
                    refresh();
                }
                return find(keys);
            } catch (RuntimeException e) {
                if (attempt >= retries || e instanceof StreamBrokenException) {
                    throw e;
                }
                open.closeAll();
            }
        }
    }

    @Override
    public void close() {
        try (cache;
                files;
                deleteKeys) {
            open.closeAll();
        }
    }

    private void refresh() {
        long start = System.nanoTime();
        List<String> changed;
        try {
            changed = files.refresh();
        } finally {
            followSchema();
        }
        for (String path : changed) {
            deleted.forget(path);
            if (files.paths().contains(path)) {
                track(path);
            } else {
                cache.remove(path);
            }
        }
        if (!changed.isEmpty()) {
            scanned.invalidateAll();
        }
        metrics.refreshedAt(start);
        refreshedAt = start;
    }

    @SuppressWarnings("ReferenceEquality") // See LookupFiles.target.
    private void followSchema() {
        if (files.target() != target) {
            target = files.target();
            startOver();
        }
    }

    private void startOver() {
        open.closeAll();
        deleted.forgetAll();
        scanned.invalidateAll();
        cache.reset(1.0 / shares);
        files.paths().forEach(this::track);
    }

    private void track(String path) {
        if (!files.zoneMap(path).residual(spec.scan().filter()).equals(Filter.none())) {
            cache.add(path, files.zoneMap(path).rowCount());
        }
    }

    private List<List<RowData>> find(List<LookupKey> keys) {
        cache.pollFill();
        List<List<RowData>> results = new ArrayList<>(keys.size());
        Reads reads = new Reads();
        for (LookupKey key : keys) {
            List<RowData> rows = key.hasNull() ? List.of() : start(key, reads);
            if (rows == null) {
                return find(keys);
            }
            results.add(rows);
        }
        metrics.hit(keys.size() - reads.results.size());
        lookups += keys.size();
        if (!reads.results.isEmpty()) {
            metrics.missed(reads.results.size());
            read(reads);
            scanned.putAll(reads.results);
            if (lookups > LOOKUPS_BEFORE_CACHING) {
                startFill();
            }
        }
        return results;
    }

    /**
     * Returns the rows of a key that are at hand, and notes in {@code reads} where more may be. Returns null if the cache
     * had to be emptied, which voids what other keys have noted.
     */
    private @Nullable List<RowData> start(LookupKey key, Reads reads) {
        if (!key.hasReliableHash()) {
            return scanAll(key);
        } else if (shares > 1 && LookupHash.subtask(key.hash(), shares) != subtask) {
            // Flink does not promise to apply the partitioner.
            shares = 1;
            startOver();
            return null;
        }
        List<RowData> known = reads.results.getOrDefault(key, scanned.getIfPresent(key));
        if (known != null) {
            return known;
        }
        List<RowData> rows = new ArrayList<>(1);
        boolean intact = cache.find(key.hash(), (path, position, payload, start, length) -> {
            DeletedRows.Verdict verdict = deleted.of(path, position);
            if (verdict == DeletedRows.Verdict.LIVE && length > 0) {
                RowData row = RowEntries.row(serializer.getArity(), payload, start, length);
                if (key.matches(row)) {
                    rows.add(row);
                }
            } else if (verdict != DeletedRows.Verdict.DELETED) {
                reads.rows
                        .computeIfAbsent(path, any -> new HashMap<>())
                        .computeIfAbsent(position, any -> new ArrayList<>())
                        .add(key);
                reads.results.put(key, rows);
            }
        });
        List<String> toScan =
                cache.uncovered().isEmpty() ? List.of() : uncovered().matches(key.filter());
        if (!toScan.isEmpty()) {
            reads.wholeFiles.addAll(toScan);
            reads.results.put(key, rows);
        }
        return intact ? rows : null;
    }

    private FileRanges uncovered() {
        if (uncovered == null || uncoveredAt != cache.changes()) {
            uncovered = new FileRanges(spec.keyColumns().get(0), cache.uncovered(), files::zoneMap);
            uncoveredAt = cache.changes();
        }
        return uncovered;
    }

    private void read(Reads reads) {
        Filter anyKey =
                Filter.or(reads.results.keySet().stream().map(LookupKey::filter).toList());
        Filter filter = Filter.and(List.of(spec.scan().filter(), anyKey));
        reads.rows.forEach((path, askers) -> {
            RoaringBitmap positions = new RoaringBitmap();
            askers.keySet().forEach(positions::add);
            open.scan(
                    target,
                    files.task(path).selecting(positions),
                    filter,
                    (row, position) -> requireNonNull(askers.get((int) position))
                            .forEach(key -> collect(row, key, requireNonNull(reads.results.get(key)))));
        });
        if (reads.wholeFiles.isEmpty()) {
            return;
        }
        long start = System.nanoTime();
        List<FileTask> pruned =
                files.prune(reads.wholeFiles.stream().map(files::task).toList(), filter);
        double planningNanos = (double) (System.nanoTime() - start) / reads.wholeFiles.size();
        reads.wholeFiles.forEach(path -> cache.recordScan(path, planningNanos));
        for (FileTask file : pruned) {
            start = System.nanoTime();
            open.scan(
                    target,
                    file,
                    filter,
                    (row, position) -> reads.results.forEach((key, rows) -> collect(row, key, rows)));
            cache.recordScan(file.path(), (double) (System.nanoTime() - start));
        }
    }

    private List<RowData> scanAll(LookupKey key) {
        Filter filter = Filter.and(List.of(spec.scan().filter(), key.filter()));
        List<RowData> rows = new ArrayList<>();
        files.plan(filter).forEach(file -> open.scan(target, file, filter, (row, position) -> collect(row, key, rows)));
        return rows;
    }

    private void collect(RowData row, LookupKey key, List<RowData> rows) {
        if (key.matches(row)) {
            rows.add(serializer.toBinaryRow(row).copy());
        }
    }

    private void startFill() {
        cache.startFill(HORIZON, paths -> {
            // The fill runs on another thread, so it gets its own copy of all that can change.
            Map<String, FileTask> tasks = paths.stream().collect(Collectors.toMap(path -> path, files::task));
            ScanTarget source = target;
            int count = shares;
            IntPredicate inShare = hash -> count == 1 || LookupHash.subtask(hash, count) == subtask;
            return () -> new RowEntries(spec, source, tasks, inShare, counts);
        });
    }

    private static int weight(List<RowData> rows) {
        long bytes = rows.stream()
                .mapToLong(row -> 128L + ((BinaryRowData) row).getSizeInBytes())
                .sum();
        return (int) Math.min(Integer.MAX_VALUE, 512 + bytes);
    }
}
