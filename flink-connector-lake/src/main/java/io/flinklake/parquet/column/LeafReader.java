package io.flinklake.parquet.column;

/** Reads chosen rows of one stored column, in ascending order. */
interface LeafReader {
    /** The values are in their stored form. The levels, if any, are good until the next call. */
    LeafEntries read(int[] rows, int count);
}
