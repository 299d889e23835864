package io.flinklake.source.bounded;

import io.flinklake.exec.Aggregator;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.Reduction;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.deletes.EqualityDeletes;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The state that a source reader shares with its fetcher threads. It is kept outside the split reader, because Flink
 * shuts a fetcher down whenever it is idle.
 */
final class ReaderState {
    final ScanCounts counts = new ScanCounts();
    final EqualityDeletes deleteKeys = new EqualityDeletes();

    /** The number of rows that the pushed LIMIT still allows. */
    final AtomicLong rowsLeft;

    volatile Filter filter;

    /**
     * The pushed aggregate, if any. The fetcher thread fills it, and the task thread emits the remaining groups when
     * all splits have ended.
     */
    final @Nullable Aggregator aggregator;

    ReaderState(ScanPlan plan) {
        this.aggregator = plan.reduction() instanceof Reduction.Grouping grouping
                ? new Aggregator(grouping.aggregation(), plan.columns())
                : null;
        this.rowsLeft = new AtomicLong(plan.limit());
        this.filter = plan.filter();
    }
}
