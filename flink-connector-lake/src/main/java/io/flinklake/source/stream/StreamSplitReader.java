package io.flinklake.source.stream;

import io.flinklake.index.CoveringScan;
import io.flinklake.index.CoveringSplit;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.StreamBrokenException;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.deletes.ChangedRows;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.vector.Vector;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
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
    private final List<ColumnRef> columns;
    private final ScanCounts counts;
    private final IntFunction<SnapshotScan> targets;
    private final Deque<StreamSplit.Part> splits = new ArrayDeque<>();
    private @Nullable TaskReader files;
    private int schemaId;
    private @Nullable FileScan scan;
    private @Nullable CoveringScan covering;
    private RoaringBitmap revived = new RoaringBitmap();

    /** @param targets gives a target that knows the fields of a schema, which equality deletes may name */
    StreamSplitReader(StreamSpec spec, ScanCounts counts, IntFunction<SnapshotScan> targets) {
        this.spec = spec;
        this.columns = spec.columnsRead();
        this.counts = counts;
        this.targets = targets;
    }

    @Override
    public RecordsWithSplitIds<StepRows> fetch() {
        RecordsBySplits.Builder<StepRows> fetched = new RecordsBySplits.Builder<>();
        StreamSplit.Part split = splits.peek();
        try {
            if (split != null && !readSome(split, fetched)) {
                closeScan();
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
        // A fetch waits for nothing but its own reads.
    }

    @Override
    public void close() {
        try (TaskReader open = files) {
            closeScan();
        }
    }

    /** False at the end of the split. */
    private boolean readSome(StreamSplit.Part split, RecordsBySplits.Builder<StepRows> fetched) {
        if (split.rows().covering() != null) {
            return readCovered(split, split.rows().covering(), fetched);
        }
        if (scan == null) {
            scan = open(split);
        }
        for (int i = 0; i < BATCHES_PER_FETCH; i++) {
            Batch batch = scan == null ? null : scan.next();
            if (batch == null) {
                return false;
            }
            List<Vector> vectors = spec.scan().vectorsOf(batch, split.rows().file());
            fetched.add(
                    split,
                    new StepRows(batch, vectors, revived, split.rows().from(batch.position(batch.size() - 1) + 1)));
        }
        return true;
    }

    private boolean readCovered(StreamSplit.Part split, CoveringSplit part, RecordsBySplits.Builder<StepRows> fetched) {
        if (covering == null) {
            covering = new CoveringScan(
                    targets.apply(split.schemaId()), part, columns, spec.scan().filter(), counts);
        }
        for (int i = 0; i < BATCHES_PER_FETCH; i++) {
            Batch batch = covering.next();
            if (batch == null) {
                return false;
            }
            fetched.add(
                    split,
                    new StepRows(
                            batch,
                            batch.columns().subList(0, columns.size()),
                            revived,
                            split.rows().at(covering.rest())));
        }
        return true;
    }

    /** Null if no row of the file has changed. */
    private @Nullable FileScan open(StreamSplit.Part split) {
        if (files == null || schemaId != split.schemaId()) {
            close();
            schemaId = split.schemaId();
            files = new TaskReader(targets.apply(schemaId), counts);
        }
        FileTask file = split.rows().file();
        RowScope scope = new RowScope(split.rows().range(), split.rows().nextRow(), null, null);
        if (split.kind() == FileChange.Kind.DELETES_CHANGED) {
            ChangedRows changed = files.changedSince(split.earlierDeletes(), file);
            RoaringBitmap positions = changed.all();
            if (positions.isEmpty()) {
                return null;
            }
            revived = changed.revived();
            scope = scope.selecting(positions);
            file = file.withoutDeletes();
        }
        if (scope.split().start() == 0) {
            counts.add(ScanCounts.Kind.FILES_READ, 1);
        }
        return files.scan(file, scope, columns, spec.scan().filter());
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
