package io.flinklake.source;

import io.flinklake.parquet.Batch;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ScanCounts;
import io.flinklake.parquet.vector.Vector;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.ScanTarget;
import io.flinklake.store.scan.TaskReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.jspecify.annotations.Nullable;

/** Reads and decodes splits one after another, on the fetching thread, while the task's thread emits rows. */
final class LakeSplitReader implements SplitReader<Rows, LakeSplit> {
    /** Batches are handed over a few at a time, since waking the other thread costs about as much as decoding one. */
    private static final int BATCHES_PER_FETCH = 4;

    private final ScanSpec spec;
    private final ScanCounts counts;
    private final AtomicLong rowsLeft;
    private final TaskReader files;
    private final PartialAggregates aggregates;
    private final Deque<LakeSplit> splits = new ArrayDeque<>();
    private @Nullable FileScan scan;
    private long bytesBefore;

    /** @param rowsLeft what remains of the limit; it outlives this reader, which Flink closes whenever it is idle */
    LakeSplitReader(ScanTarget target, ScanSpec spec, ScanCounts counts, AtomicLong rowsLeft) {
        this.spec = spec;
        this.counts = counts;
        this.rowsLeft = rowsLeft;
        this.files = new TaskReader(target, counts);
        this.aggregates = new PartialAggregates(spec);
    }

    @Override
    public RecordsWithSplitIds<Rows> fetch() {
        RecordsBySplits.Builder<Rows> fetched = new RecordsBySplits.Builder<>();
        LakeSplit split = splits.peek();
        if (split == null) {
            return fetched.build();
        }
        boolean aggregating = !spec.aggregates().isEmpty();
        if (scan == null) {
            bytesBefore = counts.get(ScanCounts.Kind.BYTES_READ);
            if (aggregating && aggregates.followFromManifest(split.file())) {
                // The file's first split speaks for all of it.
                if (split.range().start() == 0 && split.nextRow() == 0) {
                    fetched.add(split, aggregates.ofRowCount(split.file().rowCount()));
                }
                return finish(split, fetched);
            }
            if (rowsLeft.get() <= 0) {
                return finish(split, fetched);
            }
            scan = files.scan(split.file(), split.range(), split.nextRow(), spec.columns(), spec.filter());
        }
        for (int i = 0; i < BATCHES_PER_FETCH; i++) {
            Rows rows = aggregating ? nextAggregates(scan) : nextRows(scan, split.file());
            if (rows == null) {
                return finish(split, fetched);
            }
            fetched.add(split, rows);
        }
        return fetched.build();
    }

    @Override
    public void handleSplitsChanges(SplitsChange<LakeSplit> change) {
        splits.addAll(change.splits());
    }

    @Override
    public void wakeUp() {
        // A fetch waits for nothing but its own reads.
    }

    @Override
    public void close() {
        try (files) {
            closeScan();
        }
    }

    private @Nullable Rows nextAggregates(FileScan open) {
        return open.nextRowGroup() ? aggregates.ofRowGroup(open) : null;
    }

    private @Nullable Rows nextRows(FileScan open, FileTask file) {
        Batch batch = rowsLeft.get() > 0 ? open.next() : null;
        if (batch == null) {
            return null;
        }
        int size = (int) Math.min(batch.size(), rowsLeft.getAndAdd(-batch.size()));
        List<Vector> columns = new ArrayList<>(batch.columns());
        spec.metadata().forEach(metadata -> columns.add(metadata.of(file, batch)));
        return new Rows(columns, size, batch.position(size - 1) + 1);
    }

    private RecordsWithSplitIds<Rows> finish(LakeSplit split, RecordsBySplits.Builder<Rows> fetched) {
        if (split.range().start() == 0) {
            counts.add(scan == null ? ScanCounts.Kind.FILES_SKIPPED : ScanCounts.Kind.FILES_READ, 1);
        }
        closeScan();
        long read = counts.get(ScanCounts.Kind.BYTES_READ) - bytesBefore;
        counts.add(ScanCounts.Kind.BYTES_SKIPPED, Math.max(0, split.length() - read));
        splits.remove();
        fetched.addFinishedSplit(split.splitId());
        return fetched.build();
    }

    private void closeScan() {
        if (scan != null) {
            scan.close();
            scan = null;
        }
    }
}
