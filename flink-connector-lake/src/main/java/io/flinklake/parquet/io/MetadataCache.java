package io.flinklake.parquet.io;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Parsed footers and page indexes, shared by the whole process. An entry belongs to one {@link ByteSource#version
 * version} of a file, so a file that is replaced gets new entries, and the old ones age out.
 */
public final class MetadataCache {
    private static final long CAPACITY =
            Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 16);
    private static final int ENTRY_BYTES = 256;

    private record Part(String version, Class<?> kind, long offset) {}

    private record Entry(Object value, int weight) {}

    private static final Cache<Part, Entry> PARTS = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(CAPACITY)
            .weigher((Part part, Entry entry) -> entry.weight())
            .build();

    /** Estimates the heap size of a cached part. */
    public interface Weigher<T> {
        long bytes(T part);
    }

    private MetadataCache() {}

    /**
     * Returns the cached footer or index of this kind at an offset, and parses it on a miss. The parsed object is
     * shared, so it must never change. A null result is not cached.
     */
    public static <T> @Nullable T get(
            ByteSource file, Class<T> kind, long offset, Weigher<T> weigher, Supplier<@Nullable T> parse) {
        String version = file.version();
        if (version == null) {
            return parse.get();
        }
        Part part = new Part(version, kind, offset);
        Entry known = PARTS.getIfPresent(part);
        if (known != null) {
            return kind.cast(known.value());
        }
        // Parse outside the cache's lock, because parsing does I/O. Two threads may then parse the same part.
        T value = parse.get();
        if (value != null) {
            PARTS.put(part, new Entry(value, (int) Math.min(Integer.MAX_VALUE, ENTRY_BYTES + weigher.bytes(value))));
        }
        return value;
    }
}
