package io.flinklake.parquet;

import io.flinklake.parquet.convert.TimeOptions;

/**
 * How a file is read, beyond what it says of itself.
 *
 * @param checksMatches whether a row passes a filter only by its values. Statistics of other writers then still rule rows
 *     out, but none in. It is for scans whose rows are deleted
 */
public record ReadOptions(TimeOptions times, boolean checksMatches) {
    public static final ReadOptions DEFAULT = new ReadOptions(TimeOptions.AS_STORED, false);
}
