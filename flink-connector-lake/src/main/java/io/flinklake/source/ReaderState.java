package io.flinklake.source;

import io.flinklake.parquet.ScanCounts;
import io.flinklake.predicate.Filter;
import java.util.concurrent.atomic.AtomicLong;

/** What a source reader and its fetching threads share. Flink ends such a thread whenever it is idle. */
final class ReaderState {
    final ScanCounts counts = new ScanCounts();

    /** What remains of the limit. */
    final AtomicLong rowsLeft;

    volatile Filter filter;

    ReaderState(ScanSpec spec) {
        this.rowsLeft = new AtomicLong(spec.limit());
        this.filter = spec.filter();
    }
}
