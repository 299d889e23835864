package io.flinklake.scan.deletes;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.spill.SpillingMultimap;
import io.flinklake.value.SortableValue;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The keys of the equality delete files that one reader has needed so far, for one list of columns. Each file is loaded
 * once, however many data files it applies to, and a row is tested against all of them with one lookup.
 */
final class EqualityIndex implements Closeable {
    /** Up to this many keys are also pushed down as a filter to skip pages. That sorts them for each data file. */
    static final int PRUNING_KEYS = 4096;

    private static final long HEAP_BYTES = 32 << 20;

    /** A delete file that a long-running reader has not needed for this long has probably left the table. */
    private static final long UNUSED_NANOS = TimeUnit.MINUTES.toNanos(10);

    /** Loads a delete file, and passes each key to a consumer. */
    interface Loader {
        void load(DeleteSource.Equalities file, Consumer<List<@Nullable SortableValue>> keys);
    }

    private static final class Loaded {
        final int number;
        long keys;
        long usedAt;

        Loaded(int number) {
            this.number = number;
        }
    }

    /** Which keys the index holds: those that pass this filter. */
    final Filter filter;

    private final Map<DeleteSource.Equalities, Loaded> files = new HashMap<>();
    private final SpillingMultimap filesByKey = new SpillingMultimap(HEAP_BYTES);
    private final DataOutputSerializer encoded = new DataOutputSerializer(64);
    private final Cache<Integer, List<List<@Nullable SortableValue>>> fewKeys = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(16L * PRUNING_KEYS)
            .weigher((Integer file, List<List<@Nullable SortableValue>> keys) -> keys.size() + 1)
            .build();
    private int nextNumber;
    private long sweepAt = 1 << 20;
    private long weight;

    EqualityIndex(Filter filter) {
        this.filter = filter;
    }

    /**
     * The keys of some delete files.
     *
     * @param few all of the keys, if they are few enough to prune by; otherwise null
     */
    record Keys(
            Predicate<List<@Nullable SortableValue>> contains,
            @Nullable List<List<@Nullable SortableValue>> few) {}

    Keys keysOf(List<DeleteSource.Equalities> sources, Loader loader) {
        BitSet numbers = new BitSet();
        List<List<@Nullable SortableValue>> few = new ArrayList<>();
        long now = System.nanoTime();
        for (DeleteSource.Equalities source : sources) {
            Loaded file = files.computeIfAbsent(source, any -> load(source, loader));
            file.usedAt = now;
            numbers.set(file.number);
            if (few != null && file.keys > 0) {
                List<List<@Nullable SortableValue>> keys = fewKeys.getIfPresent(file.number);
                few = keys != null && few.size() + keys.size() <= PRUNING_KEYS && few.addAll(keys) ? few : null;
            }
        }
        IntPredicate applies = numbers::get;
        return new Keys(key -> filesByKey.anyMatch(encode(key), encoded.length(), applies), few);
    }

    /** Whether most of the index is no longer used, so that it should be built anew. It checks as the index doubles. */
    boolean isMostlyUnused() {
        if (weight < sweepAt) {
            return false;
        }
        sweepAt = 2 * weight;
        long now = System.nanoTime();
        return files.values().stream()
                        .filter(file -> now - file.usedAt > UNUSED_NANOS)
                        .mapToLong(EqualityIndex::weight)
                        .sum()
                > weight / 2;
    }

    @Override
    public void close() throws IOException {
        filesByKey.close();
    }

    private Loaded load(DeleteSource.Equalities source, Loader loader) {
        // A file that fails halfway gets a new number next time, so its earlier entries match nothing.
        Loaded file = new Loaded(nextNumber++);
        List<List<@Nullable SortableValue>> few = new ArrayList<>();
        loader.load(source, key -> {
            try {
                filesByKey.add(encode(key), encoded.length(), file.number);
            } catch (IOException e) {
                throw new UncheckedIOException(
                        "Cannot spill the keys of " + source.path() + ". Check the free space in 'io.tmp.dirs'.", e);
            }
            if (++file.keys <= PRUNING_KEYS) {
                few.add(key);
            }
        });
        if (file.keys <= PRUNING_KEYS) {
            fewKeys.put(file.number, few);
        }
        weight += weight(file);
        return file;
    }

    /** A file's share of the index, in keys. Its path and its entry count as some more. */
    private static long weight(Loaded file) {
        return file.keys + 16;
    }

    private byte[] encode(List<@Nullable SortableValue> key) {
        try {
            encoded.clear();
            for (SortableValue value : key) {
                encoded.writeBoolean(value != null);
                if (value instanceof SortableValue.OfLong number) {
                    encoded.writeLong(number.value());
                } else if (value != null) {
                    encoded.writeInt(value.asBytes().length);
                    encoded.write(value.asBytes());
                }
            }
            return encoded.getSharedBuffer();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
