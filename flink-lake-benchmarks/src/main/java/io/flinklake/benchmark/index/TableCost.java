package io.flinklake.benchmark.index;

import java.util.Optional;

/**
 * What it took to write one contender's table.
 *
 * @param insertSeconds of the batch INSERT of all rows, with any index already declared
 * @param bytes of all its files after that INSERT, with those of any index
 */
record TableCost(double insertSeconds, long bytes, Optional<Index> index) {
    /** An index as the INSERT left it, and as CREATE INDEX then built it anew on the full table. */
    record Index(Size inserted, double buildSeconds, Size built) {}

    /** The figures of SHOW INDEXES. */
    record Size(long segments, long coveredFiles, long files, long bytes) {}
}
