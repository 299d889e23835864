package io.flinklake.parquet.column;

/** Reads chosen rows of one stored column, in ascending order. */
interface LeafReader {
    /** Reads the listed rows, with values in their stored form. The levels, if any, are valid until the next call. */
    LeafEntries read(int[] rows, int count);
}
