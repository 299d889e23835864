package io.flinklake.parquet.io;

import io.flinklake.parquet.format.ByteRange;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Widens small reads of a remote file and caches the last few. The footer, page indexes, dictionaries and bloom filters
 * are read piece by piece, and each piece would otherwise be a request of its own.
 */
public final class RecentReads implements ByteSource {
    private static final int WINDOW_BYTES = 32 << 10;
    public static final int TAIL_BYTES = 128 << 10;
    private static final int KEPT_WINDOWS = 8;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Window(ByteRange range, byte[] bytes) {}

    final ByteSource remote;
    private final ScanCounts counts;
    private final Deque<Window> windows = new ArrayDeque<>();
    private @Nullable Window tail;

    public RecentReads(ByteSource remote, ScanCounts counts) {
        this.remote = remote;
        this.counts = counts;
    }

    @Override
    public String name() {
        return remote.name();
    }

    @Override
    public long length() {
        return remote.length();
    }

    @Override
    public @Nullable String version() {
        return remote.version();
    }

    boolean holds(ByteRange range) {
        Window window = windowAt(range.start());
        return window != null && range.end() <= window.range.end();
    }

    @Override
    public void readFully(long offset, byte[] into, int at, int length) throws IOException {
        for (int done = 0; done < length; ) {
            long position = offset + done;
            Window window = windowAt(position);
            if (window == null && length - done > WINDOW_BYTES) {
                fetch(position, into, at + done, length - done);
                return;
            }
            window = window == null ? load(position) : window;
            int size = (int) Math.min(length - done, window.range.end() - position);
            System.arraycopy(window.bytes, (int) (position - window.range.start()), into, at + done, size);
            done += size;
        }
    }

    @Override
    public void close() throws IOException {
        remote.close();
    }

    private @Nullable Window windowAt(long offset) {
        if (tail != null && tail.range.contains(offset)) {
            return tail;
        }
        return windows.stream()
                .filter(window -> window.range.contains(offset))
                .findFirst()
                .orElse(null);
    }

    private Window load(long offset) throws IOException {
        long tailStart = Math.max(0, length() - TAIL_BYTES);
        if (offset >= tailStart) {
            tail = fetch(new ByteRange(tailStart, length()));
            return tail;
        }
        if (windows.size() == KEPT_WINDOWS) {
            windows.removeLast();
        }
        windows.addFirst(fetch(new ByteRange(offset, Math.min(tailStart, offset + WINDOW_BYTES))));
        return windows.getFirst();
    }

    private Window fetch(ByteRange range) throws IOException {
        byte[] bytes = new byte[(int) range.length()];
        fetch(range.start(), bytes, 0, bytes.length);
        return new Window(range, bytes);
    }

    private void fetch(long offset, byte[] into, int at, int length) throws IOException {
        remote.readFully(offset, into, at, length);
        counts.add(ScanCounts.Kind.BYTES_READ, length);
    }
}
