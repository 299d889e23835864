package io.flinklake.parquet.decode;

import io.flinklake.vector.LeafVector;

/** Decodes the values of one page, which are those that are not NULL, in their stored form. */
public interface ValueDecoder {
    /** Appends the next values to a vector of the column's storage type. */
    void read(LeafVector out, int count);

    void skip(int count);

    /** Whether an unwanted value costs so little that decoding it beats stopping and starting. */
    default boolean isCheapPerValue() {
        return true;
    }
}
