package io.flinklake.parquet;

import io.flinklake.parquet.convert.TimeOptions;

/**
 * Options for reading a file that its own metadata does not determine.
 *
 * @param checksMatches whether to confirm matches against the values, which scans that delete rows need. Statistics
 *     from other writers can then still rule rows out, but cannot prove that a row matches
 */
public record ReadOptions(TimeOptions times, boolean checksMatches) {
    public static final ReadOptions DEFAULT = new ReadOptions(TimeOptions.AS_STORED, false);
}
