package io.flinklake.benchmark.reader;

import java.io.Closeable;
import java.io.IOException;
import org.roaringbitmap.RoaringBitmap;

/** A way to read all columns of some rows of one file. */
interface Reads extends Closeable {
    /** Reads the selected rows, and returns the sum of {@link Kind#term} over their values. */
    long sum(RoaringBitmap selected) throws IOException;

    @Override
    default void close() throws IOException {}
}
