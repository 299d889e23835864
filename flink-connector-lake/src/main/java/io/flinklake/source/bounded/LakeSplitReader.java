package io.flinklake.source.bounded;

import io.flinklake.exec.Aggregator;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.ScanPlan;
import io.flinklake.read.SplitScanner;
import io.flinklake.scan.ScanTarget;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;

/** Reads and decodes splits one after another, on the fetching thread, while the task's thread emits rows. */
final class LakeSplitReader implements SplitReader<ScanBatch, LakeSplit> {
    /** Batches are handed over a few at a time, since waking the other thread costs about as much as decoding one. */
    private static final int BATCHES_PER_FETCH = 4;

    /**
     * With a pushed aggregate most batches yield no output, so a fetch can be longer. It is limited only so that the
     * job can be cancelled.
     */
    private static final int GROUPED_BATCHES_PER_FETCH = 64;

    private final ReaderState state;
    private final SplitScanner scanner;
    private final Deque<LakeSplit> splits = new ArrayDeque<>();

    LakeSplitReader(ScanTarget target, ScanPlan plan, ReaderState state) {
        this.state = state;
        this.scanner = new SplitScanner(target, plan, state.counts).sharing(state.deleteKeys);
    }

    @Override
    public RecordsWithSplitIds<ScanBatch> fetch() {
        RecordsBySplits.Builder<ScanBatch> fetched = new RecordsBySplits.Builder<>();
        LakeSplit split = splits.peek();
        if (split != null && !readSome(split, fetched)) {
            scanner.finish();
            splits.remove();
            fetched.addFinishedSplit(split.splitId());
        }
        return fetched.build();
    }

    @Override
    public void handleSplitsChanges(SplitsChange<LakeSplit> change) {
        splits.addAll(change.splits());
    }

    @Override
    public void wakeUp() {
        // A fetch blocks only on its own file reads, so there is nothing to wake up.
    }

    @Override
    public void close() {
        scanner.close();
    }

    /** Reads the next few batches. Returns false at the end of the split, or once the LIMIT is reached. */
    private boolean readSome(LakeSplit split, RecordsBySplits.Builder<ScanBatch> fetched) {
        if (!scanner.isInSplit()) {
            scanner.start(split, state.filter);
        }
        Aggregator aggregator = state.aggregator;
        for (int i = 0; i < (aggregator == null ? BATCHES_PER_FETCH : GROUPED_BATCHES_PER_FETCH); i++) {
            ScanBatch batch = state.rowsLeft.get() > 0 ? scanner.next() : null;
            if (batch == null) {
                return false;
            }
            if (aggregator == null) {
                int size = (int) Math.min(batch.size(), state.rowsLeft.getAndAdd(-batch.size()));
                fetched.add(split, ScanBatch.of(batch.columns(), size, batch.rest()));
                if (batch.isLarge()) {
                    break;
                }
                continue;
            }
            aggregator.add(batch.columns(), batch.size());
            if (aggregator.isFull()) {
                int groups = aggregator.groupCount();
                fetched.add(split, ScanBatch.of(aggregator.drain(), groups, batch.rest()));
                break;
            }
        }
        return true;
    }
}
