package io.flinklake.benchmark.retention;

/** Sums up a changelog so that order does not matter, and a retraction undoes its row. */
record Checksum(long rows, long sum) {
    static final Checksum EMPTY = new Checksum(0, 0);

    /** Stands for NULL among a row's values. */
    static final long NULL = Long.MIN_VALUE;

    /** The weight is 1 for a row, and -1 for its retraction. */
    Checksum plus(int weight, long... values) {
        long hash = 0;
        for (long value : values) {
            hash = mix(hash + value);
        }
        return new Checksum(rows + weight, sum + weight * hash);
    }

    /** Spreads every bit of a number over all 64. */
    static long mix(long value) {
        long mixed = (value + 1) * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
        return mixed ^ (mixed >>> 32);
    }
}
