package io.flinklake.index;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.deletes.PositionDeletes;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LongVector;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.RoaringBitmapWriter;

/**
 * Reads a {@link CoveringSplit}. If reading the segment fails, it falls back to the data files, and reads only the rows
 * that follow the last emitted one in the segment's order (key, file, position). So no row is lost or repeated.
 */
public final class CoveringScan implements AutoCloseable {
    private final SnapshotScan target;
    private final CoveringSplit split;
    private final List<ColumnRef> columns;
    private final Filter filter;
    private final ScanCounts counts;
    private final TaskReader dataFiles;
    private CoveringSplit.Progress progress;
    private @Nullable SegmentReader segment;
    private @Nullable FileScan scan;
    private @Nullable EntryOrder order;

    public CoveringScan(
            SnapshotScan target, CoveringSplit split, List<ColumnRef> columns, Filter filter, ScanCounts counts) {
        this.target = target;
        this.split = split;
        this.columns = columns;
        this.filter = Filter.and(List.of(filter, slice(target, split)));
        this.counts = counts;
        this.dataFiles = new TaskReader(target, counts);
        this.progress = split.progress();
    }

    /** Returns the next batch, or null at the end. A batch may have extra columns after the requested ones. */
    public @Nullable Batch next() {
        if (progress.member() < 0) {
            try {
                return nextInSegment();
            } catch (ParquetException | UncheckedIOException | NotFoundException | MissingFieldException e) {
                counts.add(ScanCounts.Kind.INDEX_FALLBACKS, 1);
                Index.warnOfDamage(split.segment().path(), e);
                IOUtils.closeAllQuietly(scan, segment);
                scan = null;
                segment = null;
                progress = inFile(0, 0);
            }
        }
        return nextInDataFiles();
    }

    /** Returns the split that remains after the batches returned so far. */
    public CoveringSplit rest() {
        return split.at(progress);
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(scan, segment, dataFiles);
    }

    private @Nullable Batch nextInSegment() {
        if (scan == null) {
            segment = new SegmentReader(target, split.segment(), counts, new ValueMatcherCache());
            counts.add(ScanCounts.Kind.FILES_READ, 1);
            RowScope scope = new RowScope(ByteRange.WHOLE_FILE, progress.nextRow(), null, null);
            Filter wanted = Filter.and(List.of(filter, segment.ofFiles(split.firstOrdinal(), split.lastOrdinal())));
            scan = split.isDense()
                    ? segment.scan(columns, wanted, scope)
                    : segment.scan(columns, Filter.all(), scope.selecting(liveEntries(segment, wanted, scope)));
        }
        Batch batch = scan.next();
        if (batch != null) {
            int last = batch.size() - 1;
            progress = new CoveringSplit.Progress(
                    SegmentReader.ordinals(batch).getInt(last),
                    SegmentReader.positions(batch).getLong(last),
                    -1,
                    batch.position(last) + 1);
        }
        return batch;
    }

    /** The segment's entries that pass the filter, except for those of deleted rows and of files outside this split. */
    private RoaringBitmap liveEntries(SegmentReader entries, Filter wanted, RowScope scope) {
        int size = split.lastOrdinal() + 1;
        @Nullable FileTask[] files = new FileTask[size];
        @Nullable RoaringBitmap[] deleted = new RoaringBitmap[size];
        split.members().forEach(member -> files[member.ordinal()] = member.file());
        RoaringBitmapWriter<RoaringBitmap> live = RoaringBitmapWriter.writer().get();
        try (FileScan places = entries.scan(List.of(), wanted, scope)) {
            for (Batch batch = places.next(); batch != null; batch = places.next()) {
                LongVector ordinals = SegmentReader.ordinals(batch);
                LongVector positions = SegmentReader.positions(batch);
                for (int i = 0; i < batch.size(); i++) {
                    int ordinal = ordinals.getInt(i);
                    FileTask file = files[ordinal];
                    if (file == null) {
                        continue;
                    }
                    RoaringBitmap gone = deleted[ordinal];
                    if (gone == null) {
                        gone = PositionDeletes.load(target.location().io(), file.path(), file.deletes(), counts);
                        deleted[ordinal] = gone;
                    }
                    if (!gone.contains(positions.getInt(i))) {
                        live.add(Math.toIntExact(batch.position(i)));
                    }
                }
            }
        }
        return live.get();
    }

    private @Nullable Batch nextInDataFiles() {
        while (progress.member() < split.members().size()) {
            if (scan == null) {
                scan = open(split.members().get(progress.member()));
            }
            Batch batch = scan.next();
            if (batch != null) {
                progress = inFile(progress.member(), batch.position(batch.size() - 1) + 1);
                return batch;
            }
            scan.close();
            scan = null;
            progress = inFile(progress.member() + 1, 0);
        }
        return null;
    }

    private FileScan open(Index.Member member) {
        RowScope scope = new RowScope(ByteRange.WHOLE_FILE, progress.nextRow(), null, null);
        if (progress.lastOrdinal() >= 0) {
            if (order == null) {
                order = new EntryOrder(target, split.at(progress), counts);
            }
            scope = scope.selecting(order.afterLast(member, dataFiles.positions(member.file(), filter)));
        }
        counts.add(ScanCounts.Kind.FILES_READ, 1);
        return dataFiles.scan(member.file(), scope, columns, filter);
    }

    private CoveringSplit.Progress inFile(int member, long nextRow) {
        return new CoveringSplit.Progress(progress.lastOrdinal(), progress.lastPosition(), member, nextRow);
    }

    private static Filter slice(SnapshotScan target, CoveringSplit split) {
        CoveringSplit.Slice slice = split.slice();
        if (slice.equals(CoveringSplit.Slice.ALL)) {
            return Filter.all();
        }
        ColumnRef column = target.column(split.key().get(0).fieldId())
                .filter(found -> typeName(found).equals(slice.type()))
                .orElseThrow(
                        () -> new SuppressRestartsException(
                                new TableException(
                                        "Cannot go on with the backfill of "
                                                + target.location() + ": it was divided by an indexed column of type "
                                                + slice.type()
                                                + ". Declare that column as before, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target.")));
        return slice.on(column);
    }

    static String typeName(ColumnRef column) {
        return column.type().copy(true).asSummaryString();
    }
}
