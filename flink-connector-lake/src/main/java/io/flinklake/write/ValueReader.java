package io.flinklake.write;

import org.apache.flink.table.data.RowData;
import org.apache.parquet.io.api.Binary;

/**
 * Reads the non-NULL value of one primitive field from a row, in the form that Parquet stores. File contents, partition
 * values and sort keys are all read through this interface, so they cannot disagree.
 */
sealed interface ValueReader {
    /** Booleans, integers, dates, times, timestamps and the unscaled values of short decimals. */
    non-sealed interface OfLong extends ValueReader {
        long read(RowData row);
    }

    non-sealed interface OfDouble extends ValueReader {
        double read(RowData row);
    }

    /** The result is valid until the next call. */
    non-sealed interface Bytes extends ValueReader {
        Binary read(RowData row);
    }
}
