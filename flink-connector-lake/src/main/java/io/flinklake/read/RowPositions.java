package io.flinklake.read;

import org.roaringbitmap.RoaringBitmap;

/**
 * Encodes the position column between a DELETE's scan and its sink. Flink carries only rows between the two, so a file
 * whose rows are all deleted is sent as one row, with the negated row count in place of a position.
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
