package io.flinklake.parquet.io;

import io.flinklake.parquet.format.ByteRange;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Prefetches the announced ranges of a remote file with a few concurrent requests, in the order in which the rows will
 * need them. Announcing is only a hint: any range can be read at any time.
 */
public final class Prefetch {
    /** The largest gap that one request reads across. Latency alone would justify far more, but gaps take memory. */
    static final int MAX_GAP = 256 << 10;

    /** Prefetching pauses while this many bytes are held. */
    static final int AHEAD_BYTES = 32 << 20;

    /** A block that is needed immediately may exceed {@link #AHEAD_BYTES}. Beyond this limit it evicts others. */
    private static final int MAX_HELD_BYTES = 48 << 20;

    private static final int MIN_BLOCK_BYTES = 32 << 10;
    private static final int MAX_BLOCK_BYTES = 8 << 20;
    private static final int THREADS = 16;
    private static final Executor POOL = pool();

    /** A byte range of one column, with the approximate range of rows that it holds. */
    public record PlannedRead(ByteRange range, int firstRow, int endRow) {}

    /** What one request fetches. */
    private static final class Block {
        final long start;
        long end;
        int firstRow = Integer.MAX_VALUE;
        long unreadBytes;

        @Nullable
        FutureTask<byte[]> fetch;

        Block(long start) {
            this.start = start;
        }

        int size() {
            return (int) (end - start);
        }
    }

    private final RecentReads file;
    private final ScanCounts counts;
    private final TreeMap<Long, Block> blocks = new TreeMap<>();
    private final Deque<Block> waiting = new ArrayDeque<>();

    /** The blocks that are fetched or being fetched, least recently used first. */
    private final Set<Block> held = new LinkedHashSet<>();

    private long heldBytes;

    Prefetch(RecentReads file, ScanCounts counts) {
        this.file = file;
        this.counts = counts;
    }

    /** Replaces the previously announced ranges. Blocks are sized so that each column can hold two at a time. */
    void announce(List<PlannedRead> ranges, int columns) {
        clear();
        int limit = Math.max(MIN_BLOCK_BYTES, Math.min(MAX_BLOCK_BYTES, AHEAD_BYTES / Math.max(1, 2 * columns)));
        List<PlannedRead> sorted = new ArrayList<>(ranges);
        sorted.removeIf(wanted -> wanted.range.start() < 0 || file.holds(wanted.range));
        sorted.sort(Comparator.comparingLong(wanted -> wanted.range.start()));
        sorted.forEach(wanted -> add(wanted, limit));
        blocks.values().stream()
                .sorted(Comparator.comparingInt(block -> block.firstRow))
                .forEach(waiting::add);
        fetchAhead();
    }

    void read(long offset, byte[] into, int at, int length) throws IOException {
        for (int done = 0, size; done < length; done += size) {
            long position = offset + done;
            Map.Entry<Long, Block> entry = blocks.floorEntry(position);
            if (entry == null || position >= entry.getValue().end) {
                Long next = blocks.higherKey(position);
                size = (int) Math.min(length - done, next == null ? length : next - position);
                file.readFully(position, into, at + done, size);
                continue;
            }
            Block block = entry.getValue();
            size = (int) Math.min(length - done, block.end - position);
            System.arraycopy(await(block), (int) (position - block.start), into, at + done, size);
            block.unreadBytes -= size;
            // A fully read block is dropped only when its memory is needed, as a page header may be read twice.
            fetchAhead();
        }
    }

    void clear() {
        List.copyOf(held).forEach(this::drop);
        blocks.clear();
        waiting.clear();
    }

    private void add(PlannedRead wanted, int limit) {
        Block last = blocks.isEmpty() ? null : blocks.lastEntry().getValue();
        long end = Math.min(wanted.range.end(), file.length());
        for (long start = Math.max(wanted.range.start(), last == null ? 0 : last.end); start < end; start = last.end) {
            if (last == null || start - last.end > MAX_GAP || start >= last.start + limit) {
                last = new Block(start);
                blocks.put(start, last);
            }
            last.end = Math.min(end, last.start + limit);
            last.unreadBytes += last.end - start;
            double passed = (start - wanted.range.start()) / (double) wanted.range.length();
            int row = wanted.firstRow + (int) (passed * (wanted.endRow - wanted.firstRow));
            last.firstRow = Math.min(last.firstRow, row);
        }
    }

    private void fetchAhead() {
        while (!waiting.isEmpty()) {
            Block next = waiting.getFirst();
            if (heldBytes + next.size() > AHEAD_BYTES) {
                held.stream().filter(block -> block.unreadBytes <= 0).toList().forEach(this::drop);
            }
            if (heldBytes + next.size() > AHEAD_BYTES) {
                return;
            }
            POOL.execute(start(next));
        }
    }

    private byte[] await(Block block) throws IOException {
        FutureTask<byte[]> fetch = block.fetch;
        if (fetch == null) {
            while (heldBytes + block.size() > MAX_HELD_BYTES) {
                drop(held.iterator().next());
            }
            fetch = start(block);
        }
        held.remove(block);
        held.add(block);
        // Fetch on this thread instead of queueing behind other scans. This is a no-op if the pool has started it.
        fetch.run();
        try {
            return fetch.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the read was interrupted");
        } catch (ExecutionException e) {
            drop(block);
            if (e.getCause() instanceof RuntimeException failure) {
                throw failure;
            }
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
        }
    }

    private FutureTask<byte[]> start(Block block) {
        FutureTask<byte[]> fetch = new FutureTask<>(() -> {
            byte[] bytes = new byte[block.size()];
            file.remote.readFully(block.start, bytes, 0, bytes.length);
            return bytes;
        });
        block.fetch = fetch;
        waiting.remove(block);
        held.add(block);
        heldBytes += block.size();
        counts.add(ScanCounts.Kind.BYTES_READ, block.size());
        return fetch;
    }

    private void drop(Block block) {
        if (block.fetch != null) {
            block.fetch.cancel(false);
        }
        block.fetch = null;
        held.remove(block);
        heldBytes -= block.size();
    }

    private static Executor pool() {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(THREADS, THREADS, 30, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), work -> {
                    Thread thread = new Thread(work, "lake-prefetch");
                    thread.setDaemon(true);
                    // The pool serves all jobs, so it must not retain the class loader of the first.
                    thread.setContextClassLoader(Prefetch.class.getClassLoader());
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
