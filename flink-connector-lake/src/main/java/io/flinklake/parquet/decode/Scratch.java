package io.flinklake.parquet.decode;

/** An array that is used over and over, and holds nothing between uses. */
public final class Scratch {
    private int[] ints = {};

    public int[] ints(int count) {
        if (ints.length < count) {
            ints = new int[Math.max(count, ints.length * 2)];
        }
        return ints;
    }
}
