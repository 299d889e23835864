package io.flinklake.source.bounded;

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

    /** Stages take a batch much faster than Flink's operators do. */
    private static final int BATCHES_PER_FETCH_FOR_STAGES = 16;

    private static final long BYTES_PER_FETCH = 4 << 20;

    private final boolean hasStages;
    private final ReaderState state;
    private final SplitScanner scanner;
    private final Deque<LakeSplit> splits = new ArrayDeque<>();

    LakeSplitReader(ScanTarget target, ScanPlan plan, ReaderState state) {
        this.state = state;
        this.hasStages = !plan.stages().isEmpty();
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
            if (state.rowsLeft.get() > 0) {
                scanner.announce(splits);
            }
            scanner.testing(state.tests).start(split, state.filter);
        }
        long bytes = 0;
        for (int i = 0;
                i < (hasStages ? BATCHES_PER_FETCH_FOR_STAGES : BATCHES_PER_FETCH) && bytes < BYTES_PER_FETCH;
                i++) {
            ScanBatch batch = state.rowsLeft.get() > 0 ? scanner.next() : null;
            if (batch == null) {
                return false;
            }
            int size = (int) Math.min(batch.size(), state.rowsLeft.getAndAdd(-batch.size()));
            fetched.add(split, ScanBatch.of(batch.columns(), size, batch.rest()));
            bytes += batch.source() == null ? 0 : batch.source().bytes();
        }
        return true;
    }
}
