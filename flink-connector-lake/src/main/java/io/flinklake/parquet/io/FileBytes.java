package io.flinklake.parquet.io;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a file for a scan: counts the bytes, and can fetch neighbouring ranges ahead in one read. */
public final class FileBytes {
    private static final int MAX_MERGED_BYTES = 4 << 20;

    /** An approximate upper bound on the ratio of a page index's heap size to its size in the file. */
    private static final int PARSED_GROWTH = 5;

    private final ByteSource source;
    private final ScanCounts counts;
    private final TreeMap<Long, byte[]> fetched = new TreeMap<>();
    private final @Nullable Prefetch prefetch;

    public FileBytes(ByteSource source, ScanCounts counts) {
        this.source = source;
        this.counts = counts;
        this.prefetch = source instanceof RecentReads remote ? new Prefetch(remote, counts) : null;
    }

    public boolean isRemote() {
        return prefetch != null;
    }

    /** Starts prefetching the ranges that some columns will read next. It does nothing for a local file. */
    public void prefetch(List<Prefetch.PlannedRead> ranges, int columns) {
        if (prefetch != null) {
            prefetch.announce(ranges, columns);
        }
    }

    public String name() {
        return source.name();
    }

    public long length() {
        return source.length();
    }

    public byte[] read(ByteRange range) {
        checkInside(range.start(), range.length());
        byte[] bytes = new byte[Math.toIntExact(range.length())];
        read(range.start(), bytes, 0, bytes.length);
        return bytes;
    }

    /** Parses a page index, or finds it in the cache. */
    public <T> @Nullable T index(Class<T> kind, ByteRange place, Function<byte[], @Nullable T> parse) {
        Limit.FOOTER.check(place.length());
        return MetadataCache.get(
                source, kind, place.start(), any -> PARSED_GROWTH * place.length(), () -> parse.apply(read(place)));
    }

    /** The page index if it is in the cache, and otherwise null. */
    public <T> @Nullable T cachedIndex(Class<T> kind, ByteRange place) {
        return MetadataCache.get(source, kind, place.start(), any -> 0, () -> null);
    }

    public void read(long offset, byte[] into, int at, int length) {
        checkInside(offset, length);
        Map.Entry<Long, byte[]> held = fetched.floorEntry(offset);
        if (held != null && offset + length <= held.getKey() + held.getValue().length) {
            System.arraycopy(held.getValue(), (int) (offset - held.getKey()), into, at, length);
            return;
        }
        try {
            if (prefetch != null) {
                prefetch.read(offset, into, at, length);
                return;
            }
            source.readFully(offset, into, at, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        counts.add(ScanCounts.Kind.BYTES_READ, length);
    }

    /**
     * Fetches each run of adjacent ranges in one read, and holds the bytes until {@link #release}. Pass only ranges
     * that are certain to be read.
     */
    public void fetchNeighbours(List<ByteRange> ranges) {
        List<ByteRange> sorted = ranges.stream()
                .distinct()
                .sorted(Comparator.comparingLong(ByteRange::start))
                .toList();
        for (int first = 0, next; first < sorted.size(); first = next) {
            long start = sorted.get(first).start();
            long end = sorted.get(first).end();
            for (next = first + 1; next < sorted.size(); next++) {
                ByteRange range = sorted.get(next);
                if (range.start() != end || range.end() - start > MAX_MERGED_BYTES) {
                    break;
                }
                end = range.end();
            }
            if (next - first > 1) {
                fetched.put(start, read(new ByteRange(start, end)));
            }
        }
    }

    public void release() {
        fetched.clear();
        if (prefetch != null) {
            prefetch.clear();
        }
    }

    public void checkInside(long offset, long length) {
        FormatException.check(
                offset >= 0 && length >= 0 && length <= source.length() - offset,
                "the metadata points past the end of the file");
    }
}
