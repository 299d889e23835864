package io.flinklake.source.bounded;

import io.flinklake.exec.Aggregator;
import io.flinklake.index.CoveringScan;
import io.flinklake.index.CoveringSplit;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.read.ScanSpec;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.LakeSplit;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.Vector;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.table.types.logical.BigIntType;
import org.jspecify.annotations.Nullable;

/** Reads and decodes splits one after another, on the fetching thread, while the task's thread emits rows. */
final class LakeSplitReader implements SplitReader<FetchedRows, LakeSplit> {
    /** Batches are handed over a few at a time, since waking the other thread costs about as much as decoding one. */
    private static final int BATCHES_PER_FETCH = 4;

    /** These yield nothing to hand over, and a fetch ends only so that the job can be cancelled. */
    private static final int AGGREGATED_BATCHES_PER_FETCH = 64;

    private final ScanTarget target;
    private final ScanSpec spec;
    private final ScanCounts counts;
    private final ReaderState state;
    private final TaskReader files;
    private final PartialAggregates aggregates;
    private final Deque<LakeSplit> splits = new ArrayDeque<>();
    private @Nullable FileScan scan;
    private @Nullable CoveringScan covering;
    private long bytesBefore;

    LakeSplitReader(ScanTarget target, ScanSpec spec, ReaderState state) {
        this.target = target;
        this.spec = spec;
        this.state = state;
        this.counts = state.counts;
        this.files = spec.role() == ScanSpec.Role.QUERY
                ? new TaskReader(target, counts)
                : TaskReader.forRemoval(target, counts);
        this.aggregates = new PartialAggregates(spec);
    }

    @Override
    public RecordsWithSplitIds<FetchedRows> fetch() {
        RecordsBySplits.Builder<FetchedRows> fetched = new RecordsBySplits.Builder<>();
        LakeSplit split = splits.peek();
        if (split == null) {
            return fetched.build();
        }
        if (split.covering() != null) {
            return fetchCovered(split, split.covering(), fetched);
        }
        boolean aggregating = !spec.aggregates().isEmpty();
        if (scan == null) {
            bytesBefore = counts.get(ScanCounts.Kind.BYTES_READ);
            FetchedRows known = fromManifest(split.file());
            if (known != null) {
                // The file's first split speaks for all of it.
                if (split.range().start() == 0 && split.nextRow() == 0) {
                    fetched.add(split, known);
                }
                return finish(split, fetched);
            }
            if (state.rowsLeft.get() <= 0) {
                return finish(split, fetched);
            }
            RowScope scope = new RowScope(split.range(), split.nextRow(), null, null);
            scan = files.scan(split.file(), scope, spec.columns(), state.filter);
        }
        for (int i = 0; i < batchesPerFetch(); i++) {
            FetchedRows rows = aggregating ? nextAggregates(scan) : nextRows(scan, split.file());
            if (rows == null) {
                return finish(split, fetched);
            }
            if (handOver(split, rows, fetched)) {
                break;
            }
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

    private RecordsWithSplitIds<FetchedRows> fetchCovered(
            LakeSplit split, CoveringSplit part, RecordsBySplits.Builder<FetchedRows> fetched) {
        if (covering == null) {
            covering = new CoveringScan((SnapshotScan) target, part, spec.columns(), state.filter, counts);
        }
        for (int i = 0; i < BATCHES_PER_FETCH; i++) {
            Batch batch = state.rowsLeft.get() > 0 ? covering.next() : null;
            if (batch == null) {
                return drop(split, fetched);
            }
            FetchedRows rows = spec.aggregates().isEmpty()
                    ? new FetchedRows(batch.columns().subList(0, spec.columns().size()), takeFromLimit(batch), 0)
                    : aggregates.ofBatch(batch);
            if (handOver(split, new FetchedRows(rows.columns(), rows.size(), 0, covering.rest()), fetched)) {
                break;
            }
        }
        return fetched.build();
    }

    private int batchesPerFetch() {
        return state.aggregator == null ? BATCHES_PER_FETCH : AGGREGATED_BATCHES_PER_FETCH;
    }

    /** True if that has put so much into the fetch that it should end. */
    private boolean handOver(LakeSplit split, FetchedRows rows, RecordsBySplits.Builder<FetchedRows> fetched) {
        Aggregator aggregator = state.aggregator;
        if (aggregator == null) {
            fetched.add(split, rows);
            return false;
        }
        aggregator.add(rows.columns(), rows.size());
        if (!aggregator.isFull()) {
            return false;
        }
        int groups = aggregator.groupCount();
        fetched.add(split, new FetchedRows(aggregator.drain(), groups, rows.nextRow(), rows.rest()));
        return true;
    }

    private int takeFromLimit(Batch batch) {
        return (int) Math.min(batch.size(), state.rowsLeft.getAndAdd(-batch.size()));
    }

    /** All that is to be emitted for a file, if that takes no read of its pages. */
    private @Nullable FetchedRows fromManifest(FileTask file) {
        if (!spec.aggregates().isEmpty()) {
            return aggregates.followFromManifest(file) ? aggregates.ofRowCount(file.rowCount()) : null;
        }
        if (spec.role() != ScanSpec.Role.DELETED || file.rowCount() <= 0 || !files.matchesWhole(file, spec.filter())) {
            return null;
        }
        Vector all = LeafVector.constant(new BigIntType(), SortableValue.of(-file.rowCount()), 1);
        return new FetchedRows(
                spec.metadata().stream().map(metadata -> metadata.of(file, all)).toList(), 1, Long.MAX_VALUE);
    }

    private @Nullable FetchedRows nextAggregates(FileScan open) {
        return open.nextRowGroup() ? aggregates.ofRowGroup(open) : null;
    }

    private @Nullable FetchedRows nextRows(FileScan open, FileTask file) {
        Batch batch = state.rowsLeft.get() > 0 ? open.next() : null;
        if (batch == null) {
            return null;
        }
        int size = takeFromLimit(batch);
        return new FetchedRows(spec.vectorsOf(batch, file), size, batch.position(size - 1) + 1);
    }

    private RecordsWithSplitIds<FetchedRows> finish(LakeSplit split, RecordsBySplits.Builder<FetchedRows> fetched) {
        if (split.range().start() == 0) {
            counts.add(scan == null ? ScanCounts.Kind.FILES_SKIPPED : ScanCounts.Kind.FILES_READ, 1);
        }
        long read = counts.get(ScanCounts.Kind.BYTES_READ) - bytesBefore;
        counts.add(ScanCounts.Kind.BYTES_SKIPPED, Math.max(0, split.length() - read));
        return drop(split, fetched);
    }

    private RecordsWithSplitIds<FetchedRows> drop(LakeSplit split, RecordsBySplits.Builder<FetchedRows> fetched) {
        closeScan();
        splits.remove();
        fetched.addFinishedSplit(split.splitId());
        return fetched.build();
    }

    private void closeScan() {
        if (covering != null) {
            covering.close();
            covering = null;
        }
        if (scan != null) {
            scan.close();
            scan = null;
        }
    }
}
