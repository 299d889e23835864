package io.flinklake.hash;

import io.flinklake.vector.LeafVector;

/** Numbers the distinct values of one column from 0, in the order in which they first occur. NULL is a value too. */
abstract sealed class Codes permits LongCodes, BytesCodes {
    static final int ABSENT = -1;

    private int nullCode = ABSENT;

    /** Entry i is the value with code i. */
    abstract LeafVector values();

    /** The code of each entry. A new value gets the next code if {@code adds}, and {@link #ABSENT} otherwise. */
    abstract int[] of(LeafVector column, boolean adds);

    abstract long heapSize();

    final int nullCode(boolean adds) {
        if (nullCode == ABSENT && adds) {
            nullCode = values().size();
            values().append(null);
        }
        return nullCode;
    }
}
