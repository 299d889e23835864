package io.flinklake.index;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.scan.SnapshotScan;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/** Keeps the most recently used segments open, and does not retry those that have failed. Not thread-safe. */
final class SegmentCache implements AutoCloseable {
    private static final int MAX_OPEN = 32;

    private final SnapshotScan target;
    private final ScanCounts counts;
    private final ValueMatcherCache matchers = new ValueMatcherCache();
    private final Cache<String, SegmentReader> open = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(MAX_OPEN)
            .removalListener((@Nullable String path, @Nullable SegmentReader reader, RemovalCause cause) ->
                    requireNonNull(reader).close())
            .build();
    private final Set<String> failed = new HashSet<>();

    SegmentCache(SnapshotScan target, ScanCounts counts) {
        this.target = target;
        this.counts = counts;
    }

    /**
     * Applies {@code use} to the open segment. The result is empty if the segment cannot be read, which logs a warning,
     * or if {@code use} returns null.
     */
    <T> Optional<T> read(Segment segment, Function<SegmentReader, @Nullable T> use) {
        String path = segment.file().path();
        if (failed.contains(path)) {
            return Optional.empty();
        }
        SegmentReader cached = open.getIfPresent(path);
        SegmentReader reader = cached;
        try {
            if (reader == null) {
                reader = new SegmentReader(target, segment.file(), counts, matchers);
            }
            return Optional.ofNullable(use.apply(reader));
        } catch (ParquetException | UncheckedIOException | NotFoundException | MissingFieldException e) {
            counts.add(ScanCounts.Kind.INDEX_FALLBACKS, 1);
            Index.warnOfDamage(path, e);
            failed.add(path);
            return Optional.empty();
        } finally {
            // A new reader is cached only after use, since the cache may evict and close it at once.
            if (cached == null && reader != null) {
                open.put(path, reader);
            }
        }
    }

    @Override
    public void close() {
        open.invalidateAll();
    }
}
