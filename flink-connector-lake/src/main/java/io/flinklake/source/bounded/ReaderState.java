package io.flinklake.source.bounded;

import io.flinklake.exec.Aggregator;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.Reduction;
import io.flinklake.read.ScanPlan;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What a source reader and its fetching threads share. Flink ends such a thread whenever it is idle. */
final class ReaderState {
    final ScanCounts counts = new ScanCounts();

    /** What remains of the limit. */
    final AtomicLong rowsLeft;

    volatile Filter filter;

    /** The fetching thread fills it, and the task's takes the rest when all splits have ended. */
    final @Nullable Aggregator aggregator;

    ReaderState(ScanPlan plan) {
        this.aggregator = plan.reduction() instanceof Reduction.Grouping grouping
                ? new Aggregator(grouping.aggregation(), plan.columns())
                : null;
        this.rowsLeft = new AtomicLong(plan.limit());
        this.filter = plan.filter();
    }
}
