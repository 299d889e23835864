package io.flinklake.parquet.decode;

/** A reusable scratch array. Its contents are not preserved between uses. */
public final class Scratch {
    private int[] ints = {};

    public int[] ints(int count) {
        if (ints.length < count) {
            ints = new int[Math.max(count, ints.length * 2)];
        }
        return ints;
    }
}
