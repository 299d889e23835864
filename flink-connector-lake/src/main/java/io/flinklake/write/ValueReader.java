package io.flinklake.write;

import org.apache.flink.table.data.RowData;
import org.apache.parquet.io.api.Binary;

/**
 * Takes one primitive field's value, which is not NULL, from a row in the form that Parquet stores. Files, partitions
 * and sort keys all see values through it, so they cannot disagree.
 */
sealed interface ValueReader {
    /** Booleans, integers, dates, times, timestamps and the unscaled values of short decimals. */
    non-sealed interface Whole extends ValueReader {
        long read(RowData row);
    }

    non-sealed interface Real extends ValueReader {
        double read(RowData row);
    }

    /** The result is valid until the next call. */
    non-sealed interface Bytes extends ValueReader {
        Binary read(RowData row);
    }
}
