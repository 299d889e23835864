package io.flinklake.keycache;

import io.flinklake.spill.SpillFile;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.util.function.FunctionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Maps the hash of a key to the rows that have it, for some of a table's data files. Those files are <em>covered</em>,
 * and the caller scans the others. An entry holds a row's file and position, and a payload such as the key or the whole
 * row if there is room. Data files never change, so an entry cannot go stale: it only ceases to matter when its file
 * leaves the table. The cache knows nothing of deletes.
 *
 * <p>A file is covered once the time spent on scanning it suggests that this will pay off, so a file that min/max
 * pruning serves well never takes up room. If the disk fails or is full, files are left uncovered.
 *
 * <p>Only one thread may use a cache, except for {@link #bytes}. Files are read on a background thread.
 */
public final class KeyCache implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KeyCache.class);
    private static final int BUFFER_BYTES = 12 << 20;
    private static final Duration MIN_WAIT = Duration.ofMillis(500);

    /** Rough costs of a fill: for each file, for each row that it reads, and for each row that it keeps. */
    private static final double FILE_NANOS = 100_000;

    private static final double READ_NANOS = 80;
    private static final double STORE_NANOS = 200;

    /** One fill ends after about this long, so that its files come into use. */
    private static final double MAX_FILL_NANOS = 30e9;

    /** A full cache starts afresh once the scans that it could not save have cost this many times as much. */
    private static final int REBUILD_FACTOR = 10;

    /** Takes the entries that have a hash. Other keys can have the same hash. */
    public interface Hits {
        /** Takes one entry. Its payload is valid during the call, and is empty if the cache did not keep it. */
        void accept(String path, int position, byte[] payload, int start, int length);
    }

    private record Running(CacheFill fill, CompletableFuture<CacheFill.Result> result) {}

    private final long maxBytes;
    private final int bufferBytes;
    private final Map<String, CachedFile> files = new HashMap<>();
    private final Map<String, CachedFile> uncovered = new HashMap<>();

    /** The uncovered files that have been scanned since the last fill began. */
    private final Set<CachedFile> scanned = new LinkedHashSet<>();

    private final List<HashRun> runs = new ArrayList<>();
    private final byte[] block = new byte[HashRunWriter.MAX_BLOCK_BYTES];
    private double share = 1;
    private @Nullable Running running;
    private double scanNanosWhileFull;
    private boolean full;
    private long changes;
    private volatile long bytes;

    /** Creates a cache that never takes more than {@code maxBytes} of disk space. With 0, it covers no file. */
    public KeyCache(long maxBytes) {
        this(maxBytes, BUFFER_BYTES);
    }

    KeyCache(long maxBytes, int bufferBytes) {
        this.maxBytes = maxBytes;
        this.bufferBytes = bufferBytes;
    }

    /**
     * Forgets all files.
     *
     * @param expectedShare the fraction of a file's rows that fills will add from now on
     */
    public void reset(double expectedShare) {
        clear();
        files.clear();
        uncovered.clear();
        share = expectedShare;
    }

    /** Notes a file of the table, unless it is known already. It starts out uncovered. */
    public void add(String path, long rows) {
        CachedFile file = new CachedFile(path, rows);
        if (files.putIfAbsent(path, file) == null) {
            uncovered.put(path, file);
            changes++;
        }
    }

    /** Forgets a file that has left the table. */
    public void remove(String path) {
        CachedFile file = files.remove(path);
        if (file == null) {
            return;
        }
        file.live = false;
        uncovered.remove(path);
        scanned.remove(file);
        changes++;
        if (file.run != null) {
            file.run.liveBytes -= file.bytes;
        }
    }

    public boolean covers(String path) {
        return files.containsKey(path) && !uncovered.containsKey(path);
    }

    /** A live view of the known files that {@link #find} says nothing about. */
    public Set<String> uncovered() {
        return Collections.unmodifiableSet(uncovered.keySet());
    }

    /** A count that goes up whenever {@link #uncovered} may have changed. */
    public long changes() {
        return changes;
    }

    /** The disk space in use, without that of a fill in progress. */
    public long bytes() {
        return bytes;
    }

    /**
     * Passes on the rows of covered files that have a hash.
     *
     * @return false if the cache was damaged, and the hits may be incomplete. No file is covered then
     */
    public boolean find(int hash, Hits hits) {
        try {
            for (HashRun run : runs) {
                run.find(EntryFormat.storedHash(hash), block, hits);
            }
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot read the key cache on the local disk. It will be built again.", e);
            clear();
            return false;
        }
    }

    /** Records time that covering a file would have saved. */
    public void recordScan(String path, double nanos) {
        CachedFile file = uncovered.get(path);
        if (file != null && maxBytes > 0) {
            file.scanNanos += nanos;
            scanned.add(file);
            scanNanosWhileFull += full ? nanos : 0;
        }
    }

    /** Makes the next fill cover a file, as if scanning it had already cost as much. */
    public void request(String path) {
        CachedFile file = uncovered.get(path);
        if (file != null) {
            recordScan(path, fillNanos(file));
        }
    }

    /**
     * Starts to cover the files for which that should pay off, unless a fill is in progress.
     *
     * @param horizon how many times as many scans are expected as there have been so far
     * @param sources is given the paths to cover, and returns what opens a reader of them on the background thread
     */
    public void startFill(double horizon, Function<List<String>, Supplier<EntrySource>> sources) {
        if (running != null || scanned.isEmpty()) {
            return;
        }
        List<CachedFile> due = new ArrayList<>(scanned);
        scanned.clear();
        due.removeIf(file -> file.run != null || file.scanNanos * horizon < fillNanos(file));
        if (due.isEmpty()) {
            return;
        }
        CacheFill fill = plan(due);
        if (fill != null) {
            Supplier<EntrySource> source =
                    sources.apply(fill.files().stream().map(file -> file.path).toList());
            running = new Running(
                    fill,
                    CompletableFuture.supplyAsync(
                            FunctionUtils.uncheckedSupplier(() -> fill.run(source)), KeyCache::runInBackground));
        }
    }

    /** Puts a fill to use if it has finished. */
    public void pollFill() {
        if (running != null && running.result().isDone()) {
            install(running);
        }
    }

    /**
     * Waits for a fill in progress, and puts it to use. It gives up after as long as the scans of the fill's files have
     * taken so far, because a checkpoint may be waiting too.
     */
    public void awaitFill() {
        if (running != null) {
            double scans = running.fill().files().stream()
                    .mapToDouble(file -> file.scanNanos)
                    .sum();
            awaitFill(Duration.ofNanos((long) scans).plus(MIN_WAIT));
        }
    }

    void awaitFill(Duration limit) {
        try {
            if (running != null) {
                running.result().get(limit.toNanos(), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            LOG.debug("A fill of the key cache has failed, or goes on", e);
        }
        pollFill();
    }

    @Override
    public void close() {
        reset(share);
    }

    private static void runInBackground(Runnable fill) {
        Thread thread = new Thread(fill, "Lake key cache fill");
        thread.setDaemon(true);
        thread.start();
    }

    /** Chooses the files that fit, starting with those that save the most for their size. */
    private @Nullable CacheFill plan(List<CachedFile> due) {
        dropEmptyRuns();
        // Merging writes every entry a second time before it deletes the first. The 1% is for checksums.
        long capacity = (long) (0.99 * (double) Math.min(maxBytes / 2, (bytes + SpillFile.usableSpace()) / 4));
        if (full && scanNanosWhileFull > MAX_FILL_NANOS && scanNanosWhileFull > REBUILD_FACTOR * rebuildNanos()) {
            // The files that are needed now may be others than those that came first.
            clear();
        }
        long room = capacity - bytes;
        due.sort(Comparator.comparingDouble(file -> -file.scanNanos / fillNanos(file)));
        List<CachedFile> chosen = new ArrayList<>();
        long needed = 0;
        double nanos = 0;
        full = false;
        for (CachedFile file : due) {
            if (needed + headerBytes(file) > room) {
                full = true;
                file.scanNanos = 0;
            } else if (nanos < MAX_FILL_NANOS) {
                chosen.add(file);
                needed += headerBytes(file);
                nanos += fillNanos(file);
            }
        }
        if (chosen.isEmpty() && runs.stream().allMatch(run -> run.liveBytes >= run.bytes() / 2)) {
            return null;
        }
        // Covering a file at all saves far more than its payloads do, so room is kept for the files still to come.
        long reserved = Math.max(
                needed,
                Math.min(
                        uncovered.values().stream()
                                .filter(file -> file.scanNanos > 0)
                                .mapToLong(this::headerBytes)
                                .sum(),
                        capacity - capacity / 10));
        return new CacheFill(
                chosen, runs.stream().map(CacheFill.OldRun::of).toList(), room, room - reserved, bufferBytes);
    }

    private void install(Running ended) {
        running = null;
        try {
            CacheFill.Result result = ended.result().join();
            result.added().forEach((file, size) -> file.bytes = size);
            HashRun run = result.run();
            for (CachedFile file : run.files) {
                file.run = run;
                if (file.live) {
                    run.liveBytes += file.bytes;
                    uncovered.remove(file.path);
                }
            }
            result.replaced().forEach(HashRun::close);
            runs.removeAll(result.replaced());
            runs.add(run);
            dropEmptyRuns();
            changes++;
        } catch (CompletionException e) {
            LOG.warn("Cannot fill the key cache on the local disk. Data files are scanned instead.", e.getCause());
            // The fault may lie in a run that was to be merged.
            clear();
        }
        for (CachedFile file : ended.fill().files()) {
            if (file.run == null) {
                file.scanNanos = -fillNanos(file);
            }
        }
    }

    private void dropEmptyRuns() {
        runs.stream().filter(run -> run.liveBytes == 0).forEach(HashRun::close);
        runs.removeIf(run -> run.liveBytes == 0);
        bytes = runs.stream().mapToLong(HashRun::bytes).sum();
    }

    /** Makes all files uncovered. */
    private void clear() {
        if (running != null) {
            running.fill().cancel();
            var unused = running.result().thenAccept(result -> result.run().close());
            running = null;
        }
        for (CachedFile file : files.values()) {
            if (uncovered.put(file.path, file) == null) {
                file.run = null;
                file.scanNanos = 0;
            }
        }
        runs.forEach(HashRun::close);
        runs.clear();
        scanned.clear();
        bytes = 0;
        full = false;
        scanNanosWhileFull = 0;
        changes++;
    }

    private long headerBytes(CachedFile file) {
        return (long) Math.ceil((double) file.rows * share) * EntryFormat.HEADER_BYTES;
    }

    private double fillNanos(CachedFile file) {
        return FILE_NANOS + (double) file.rows * (READ_NANOS + share * STORE_NANOS);
    }

    private double rebuildNanos() {
        return files.values().stream()
                .filter(file -> file.run != null)
                .mapToDouble(this::fillNanos)
                .sum();
    }
}
