package io.flinklake.parquet.decode;

import io.flinklake.vector.LeafVector;

/** Decodes the non-NULL values of one page, in their stored form. */
public interface ValueDecoder {
    /** Appends the next values to a vector of the column's storage type. */
    void read(LeafVector out, int count);

    void skip(int count);

    /** Whether decoding an unwanted value is cheaper than interrupting the read to skip it. */
    default boolean isCheapPerValue() {
        return true;
    }

    /** How many values are sure to take no more than the page itself would on the heap, or a few megabytes. */
    default int valuesPerStep() {
        return Integer.MAX_VALUE;
    }
}
