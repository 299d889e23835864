package io.flinklake.source.bounded;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.RowTests;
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

    /** Set before the first split is asked for, if the plan has a condition or stages. */
    volatile @Nullable RowTests tests;

    ReaderState(ScanPlan plan) {

        this.rowsLeft = new AtomicLong(plan.limit());
        this.filter = plan.filter();
    }
}
