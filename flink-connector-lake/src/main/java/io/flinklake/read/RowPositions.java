package io.flinklake.read;

import org.roaringbitmap.RoaringBitmap;

/**
 * The values of the position column on their way from a DELETE's scan to its sink. Flink carries only rows between the two,
 * so a file whose rows all go is sent as one row, with the file's row count negated in place of a position.
 */
public final class RowPositions {
    private RowPositions() {}

    static long ofWholeFile(long rowCount) {
        return -rowCount;
    }

    /** Adds the positions for which a value stands. */
    public static void addTo(RoaringBitmap positions, long value) {
        if (value >= 0) {
            positions.add(Math.toIntExact(value));
        } else {
            positions.add(0, -value);
        }
    }
}
