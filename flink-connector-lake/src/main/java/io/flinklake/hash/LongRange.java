package io.flinklake.hash;

import io.flinklake.vector.LongVector;

/** The least and the greatest of some longs. It is empty if {@code min > max}. */
public record LongRange(long min, long max) {
    /** The range of the entries that are not NULL. */
    public static LongRange of(LongVector column) {
        long[] values = column.values();
        boolean[] nulls = column.nullFlags();
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        for (int i = 0, size = column.size(); i < size; i++) {
            if (nulls == null || !nulls[i]) {
                min = Math.min(min, values[i]);
                max = Math.max(max, values[i]);
            }
        }
        return new LongRange(min, max);
    }

    public boolean isEmpty() {
        return min > max;
    }

    /** Whether a range that is not empty holds at most this many longs. */
    public boolean isNarrowerThan(long count) {
        return Long.compareUnsigned(max - min, count) < 0;
    }

    LongRange union(LongRange other) {
        return new LongRange(Math.min(min, other.min), Math.max(max, other.max));
    }
}
