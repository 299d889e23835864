package io.flinklake.read;

import io.flinklake.index.CoveringScan;
import io.flinklake.index.CoveringSplit;
import io.flinklake.io.ReadAhead;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.deletes.ChangedRows;
import io.flinklake.scan.deletes.EqualityDeletes;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BigIntType;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Runs a {@link ScanPlan} over one split after another, for batch reads, streams and lookups. It keeps the last file
 * open for that file's next split. A limit or a stage covers all of a reader's splits, so the reader applies those
 * itself.
 */
public final class SplitScanner implements AutoCloseable {
    private final ScanTarget target;
    private final ScanPlan plan;
    private final ScanCounts counts;
    private final TaskReader files;
    private final @Nullable PartialAggregates summaries;
    private @Nullable RowTests tests;
    private @Nullable Current current;
    private @Nullable RowIds rowIds;

    public SplitScanner(ScanTarget target, ScanPlan plan, ScanCounts counts) {
        this.target = target;
        this.plan = plan;
        this.counts = counts;
        this.files = plan.role() == ScanPlan.Role.QUERY
                ? new TaskReader(target, counts)
                : TaskReader.forRemoval(target, counts);
        this.summaries = plan.reduction() instanceof Reduction.Summaries wanted
                ? new PartialAggregates(plan.columns(), wanted.aggregates())
                : null;
    }

    /** Makes this scanner use delete keys that outlive it, as those of a reader with many fetchers do. */
    public SplitScanner sharing(EqualityDeletes keys) {
        files.share(keys);
        return this;
    }

    /** Makes this scanner apply tests that outlive it. A plan with a condition needs them. */
    public SplitScanner testing(@Nullable RowTests rowTests) {
        tests = rowTests;
        return this;
    }

    /**
     * Ends the current split and begins another. Nothing is read before {@link #next}.
     *
     * @param filter the plan's filter, with whatever has narrowed it since: a runtime filter, or the key of a lookup
     */
    public void start(LakeSplit split, Filter filter) {
        finish();
        CoveringSplit covering = split.covering();
        current = covering == null ? new FromFile(split, split.file(), filter) : new FromIndex(split, covering, filter);
    }

    /** Names the next splits, from the one that is about to start. It is only a hint. */
    public void announce(Collection<LakeSplit> next) {
        if (next.size() > 1) {
            files.announce(next.stream()
                    .limit(ReadAhead.FILES)
                    .filter(split -> split.covering() == null
                            && plan.role() != ScanPlan.Role.DELETED
                            && (summaries == null || !summaries.followFromManifest(split.file())))
                    .map(LakeSplit::file)
                    .toList());
        }
    }

    /** Begins a split that yields only the rows that were deleted or revived since the file had the earlier deletes. */
    public ChangedRows startOnChanges(LakeSplit split, List<DeleteSource> earlier) {
        finish();
        FileTask file = split.file();
        ChangedRows changed = files.changedSince(earlier, file);
        RoaringBitmap positions =
                file.selected() == null ? changed.all() : RoaringBitmap.and(changed.all(), file.selected());
        if (!positions.isEmpty()) {
            current = new FromFile(split, file.withoutDeletes().selecting(positions), plan.filter());
        }
        return changed;
    }

    /** Whether a split has been started and has not ended. */
    public boolean isInSplit() {
        return current != null;
    }

    /** The next batch, or null at the end of the split. */
    public @Nullable ScanBatch next() {
        ScanBatch batch = current == null ? null : current.next();
        if (batch == null) {
            finish();
        }
        return batch;
    }

    /** Ends the current split, whether or not all of it has been read. */
    public void finish() {
        Current ended = current;
        current = null;
        if (ended != null) {
            ended.close();
        }
        if (rowIds != null) {
            rowIds.endSplit();
        }
    }

    @Override
    public void close() {
        try (files) {
            finish();
        } finally {
            if (rowIds != null) {
                rowIds.close();
            }
        }
    }

    private RowIds rowIds() {
        if (rowIds == null) {
            rowIds = new RowIds((SnapshotScan) target, plan.filter(), counts);
        }
        return rowIds;
    }

    /** The reading of one split. */
    private interface Current {
        @Nullable
        ScanBatch next();

        void close();
    }

    private final class FromFile implements Current {
        private final LakeSplit split;
        private final FileTask file;
        private final Filter filter;
        private final long bytesBefore = counts.get(ScanCounts.Kind.BYTES_READ);
        private @Nullable FileScan scan;
        private boolean answered;

        FromFile(LakeSplit split, FileTask file, Filter filter) {
            this.split = split;
            this.file = file;
            this.filter = filter;
        }

        @Override
        public @Nullable ScanBatch next() {
            if (scan == null) {
                List<Vector> row = answered ? null : fromManifest();
                if (answered || row != null) {
                    answered = true;
                    // Only the file's first split emits the row for the whole file.
                    return row != null && split.range().start() == 0 && split.nextRow() == 0
                            ? ScanBatch.of(row, 1, split.from(Long.MAX_VALUE))
                            : null;
                }
                scan = files.scan(
                        file, new RowScope(split.range(), split.nextRow(), null, null), plan.columns(), filter);
                countFile(ScanCounts.Kind.FILES_READ);
            }
            if (summaries != null) {
                return scan.nextRowGroup()
                        ? ScanBatch.of(summaries.ofRowGroup(scan), 1, split.from(scan.endOfRowGroup()))
                        : null;
            }
            Batch batch = tests == null ? scan.next() : tests.next(scan);
            if (batch == null) {
                return null;
            }
            List<Vector> vectors = new ArrayList<>(batch.columns());
            plan.metadata()
                    .forEach(each -> vectors.add(each.of(file, batch.positions(), () -> rowIds().of(split, batch))));
            return new ScanBatch(vectors, batch.size(), split.from(batch.position(batch.size() - 1) + 1), batch);
        }

        @Override
        public void close() {
            long read = counts.get(ScanCounts.Kind.BYTES_READ) - bytesBefore;
            counts.add(ScanCounts.Kind.BYTES_SKIPPED, Math.max(0, split.length() - read));
            if (scan == null) {
                countFile(ScanCounts.Kind.FILES_SKIPPED);
            } else {
                scan.close();
            }
        }

        /** The single row to emit for the whole file, or null if the file's pages must be read. */
        private @Nullable List<Vector> fromManifest() {
            if (summaries != null) {
                return summaries.followFromManifest(file) ? summaries.ofRowCount(file.rowCount()) : null;
            }
            if (plan.role() != ScanPlan.Role.DELETED
                    || plan.metadata().contains(RowMetadata.ROW_ID)
                    || file.rowCount() <= 0
                    || !files.matchesWhole(file, plan.filter())) {
                return null;
            }
            Vector all = LeafVector.constant(
                    new BigIntType(), SortableValue.of(RowPositions.ofWholeFile(file.rowCount())), 1);
            return plan.metadata().stream()
                    .map(metadata -> metadata.of(file, all, () -> all))
                    .toList();
        }

        private void countFile(ScanCounts.Kind kind) {
            if (split.range().start() == 0) {
                counts.add(kind, 1);
            }
        }
    }

    private final class FromIndex implements Current {
        private final LakeSplit split;
        private final CoveringScan scan;

        FromIndex(LakeSplit split, CoveringSplit covering, Filter filter) {
            this.split = split;
            this.scan = new CoveringScan((SnapshotScan) target, covering, plan.columns(), filter, counts);
        }

        @Override
        public @Nullable ScanBatch next() {
            Batch batch;
            do {
                batch = scan.next();
                if (batch == null) {
                    return null;
                }
                batch = tests == null ? batch : tests.afterCondition(batch);
            } while (batch.size() == 0);
            LakeSplit rest = split.at(scan.rest());
            return summaries == null
                    ? ScanBatch.of(batch.columns().subList(0, plan.columns().size()), batch.size(), rest)
                    : ScanBatch.of(summaries.of(Stream.of(batch)), 1, rest);
        }

        @Override
        public void close() {
            scan.close();
        }
    }
}
