package io.flinklake.retention.state;

import java.util.PrimitiveIterator;
import org.jspecify.annotations.Nullable;

/** A counting Bloom filter of hash codes. It never denies a key that has been added and not removed. */
final class CountingBloomFilter {
    /** A counter that has reached this value may have missed additions, so it never falls again. */
    private static final byte SATURATED = Byte.MAX_VALUE;

    /** Both counters of a key lie in a block of this size, which is one line of the CPU's cache. */
    private static final int BLOCK = 64;

    private final byte[] counters;

    private CountingBloomFilter(long bytes) {
        counters = new byte[Integer.highestOneBit((int) Math.max(BLOCK, Math.min(bytes, Integer.MAX_VALUE)))];
    }

    /** Returns a filter of at most that size with the given keys, or null if they are too many for it to be useful. */
    static @Nullable CountingBloomFilter of(PrimitiveIterator.OfInt hashes, long bytes) {
        CountingBloomFilter filter = new CountingBloomFilter(bytes);
        for (int room = filter.counters.length / 2; room > 0 && hashes.hasNext(); room--) {
            filter.add(hashes.nextInt());
        }
        return hashes.hasNext() ? null : filter;
    }

    boolean mightContain(int hash) {
        return counters[first(hash)] > 0 && counters[second(hash)] > 0;
    }

    void add(int hash) {
        count(first(hash), 1);
        count(second(hash), 1);
    }

    void remove(int hash) {
        count(first(hash), -1);
        count(second(hash), -1);
    }

    private void count(int index, int change) {
        if (counters[index] != SATURATED) {
            counters[index] = (byte) (counters[index] + change);
        }
    }

    private int first(int hash) {
        return hash & (counters.length - 1);
    }

    private int second(int hash) {
        return first(hash) ^ (Integer.rotateLeft(hash, Byte.SIZE) & (BLOCK - 1));
    }
}
