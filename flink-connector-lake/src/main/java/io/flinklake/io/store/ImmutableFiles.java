package io.flinklake.io.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** The contents of manifests, manifest lists and table metadata, shared by the whole process. */
public final class ImmutableFiles {
    private static final Pattern UNIQUE_NAME =
            Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}[^/]*$");
    private static final long CAPACITY =
            Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 32);
    private static final int ENTRY_BYTES = 512;

    private static final Cache<List<Object>, byte[]> CONTENTS = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(CAPACITY)
            .weigher((List<Object> key, byte[] content) -> ENTRY_BYTES + content.length)
            .expireAfterAccess(Duration.ofMinutes(30))
            .build();

    private ImmutableFiles() {}

    /** Whether a file's name has a UUID. Iceberg's writers never reuse such a name. */
    public static boolean hasUniqueName(String location) {
        return UNIQUE_NAME.matcher(location).find();
    }

    static byte[] get(StoreAccess access, String location, Supplier<byte[]> read) {
        if (!hasUniqueName(location)) {
            return read.get();
        }
        List<Object> key = List.of(access.identity(), location);
        byte[] content = CONTENTS.getIfPresent(key);
        if (content == null) {
            content = read.get();
            CONTENTS.put(key, content);
        }
        return content;
    }
}
