package io.flinklake.parquet.column;

import io.flinklake.vector.LeafVector;

/** Reads chosen rows of one stored column, in ascending order. */
interface LeafReader {
    /** Reads the listed rows' stored values into an empty vector. The levels, if any, are valid until the next call. */
    LeafEntries read(int[] rows, int count, LeafVector values);
}
