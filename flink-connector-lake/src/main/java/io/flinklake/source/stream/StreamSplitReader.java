package io.flinklake.source.stream;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.ScanPlan;
import io.flinklake.read.SplitScanner;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.StreamBrokenException;
import io.flinklake.scan.changelog.FileChange;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.IntFunction;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads and decodes the changed rows of one split after another, on the fetching thread. */
final class StreamSplitReader implements SplitReader<StepRows, StreamSplit> {
    private static final int BATCHES_PER_FETCH = 4;

    private final StreamSpec spec;
    private final ScanPlan plan;
    private final ScanCounts counts;
    private final IntFunction<SnapshotScan> targets;
    private final Deque<StreamSplit.Part> splits = new ArrayDeque<>();
    private @Nullable SplitScanner scanner;
    private int schemaId;
    private RoaringBitmap revived = new RoaringBitmap();

    /**
     * Creates the reader of one fetcher thread.
     *
     * @param targets returns a scan that knows the fields of the schema with a given id, since equality deletes may
     *     refer to any of them
     */
    StreamSplitReader(StreamSpec spec, ScanCounts counts, IntFunction<SnapshotScan> targets) {
        this.spec = spec;
        this.plan = spec.scan().withColumns(spec.columnsRead());
        this.counts = counts;
        this.targets = targets;
    }

    @Override
    public RecordsWithSplitIds<StepRows> fetch() {
        RecordsBySplits.Builder<StepRows> fetched = new RecordsBySplits.Builder<>();
        StreamSplit.Part split = splits.peek();
        try {
            if (split != null && !readSome(split, fetched)) {
                splits.remove();
                fetched.addFinishedSplit(split.splitId());
            }
        } catch (RuntimeException e) {
            Optional<NotFoundException> missing = ExceptionUtils.findThrowable(e, NotFoundException.class);
            throw missing.isPresent()
                    ? StreamBrokenException.fileGone(spec.target().location(), missing.get())
                    : e;
        }
        return fetched.build();
    }

    @Override
    public void handleSplitsChanges(SplitsChange<StreamSplit> change) {
        change.splits().forEach(split -> splits.add((StreamSplit.Part) split));
    }

    @Override
    public void wakeUp() {
        // A fetch blocks only on its own file reads, so there is nothing to wake up.
    }

    @Override
    public void close() {
        if (scanner != null) {
            scanner.close();
        }
    }

    /** Reads the next few batches. Returns false at the end of the split. */
    private boolean readSome(StreamSplit.Part split, RecordsBySplits.Builder<StepRows> fetched) {
        if (scanner == null || schemaId != split.schemaId()) {
            close();
            schemaId = split.schemaId();
            scanner = new SplitScanner(targets.apply(schemaId), plan, counts);
        }
        if (!scanner.isInSplit()) {
            if (split.kind() == FileChange.Kind.DELETES_CHANGED) {
                revived = scanner.startOnChanges(split.rows(), split.earlierDeletes())
                        .revived();
            } else {
                scanner.start(split.rows(), plan.filter());
            }
        }
        for (int i = 0; i < BATCHES_PER_FETCH; i++) {
            ScanBatch batch = scanner.next();
            if (batch == null) {
                return false;
            }
            fetched.add(split, new StepRows(batch, revived));
        }
        return true;
    }
}
