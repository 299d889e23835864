package io.flinklake.scan;

import io.flinklake.io.ReadAhead;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.ReadOptions;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.ScanEstimate;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.scan.deletes.ChangedRows;
import io.flinklake.scan.deletes.EqualityDeletes;
import io.flinklake.scan.deletes.PositionDeletes;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Scans the live rows of data files. It keeps the last file open, with its deletes, for that file's next scan. */
public final class TaskReader implements AutoCloseable {
    private record Open(FileTask task, ParquetFile file, Field table, RoaringBitmap deleted) {}

    private final ScanTarget target;
    private final ScanCounts counts;
    private final FileIO io;
    private final ReadAhead ahead;
    private final ReadOptions options;
    private final ValueMatcherCache matchers = new ValueMatcherCache();
    private final EqualityDeletes ownDeletes = new EqualityDeletes();
    private EqualityDeletes equalityDeletes = ownDeletes;
    private @Nullable Open open;

    public TaskReader(ScanTarget target, ScanCounts counts) {
        this(target, counts, false);
    }

    /** A reader for rows that will be deleted or changed: see {@link ReadOptions#checksMatches}. */
    public static TaskReader forRemoval(ScanTarget target, ScanCounts counts) {
        return new TaskReader(target, counts, true);
    }

    private TaskReader(ScanTarget target, ScanCounts counts, boolean checksMatches) {
        this.options = new ReadOptions(target.times(), checksMatches);
        this.target = target;
        this.counts = counts;
        this.io = target.location().io();
        this.ahead = new ReadAhead(io);
    }

    /** Makes this reader use delete keys that outlive it. The caller closes them. */
    public void share(EqualityDeletes keys) {
        equalityDeletes = keys;
    }

    /** Starts a scan of a file's live rows. It must be closed before the next scan is started. */
    public FileScan scan(FileTask task, RowScope wanted, List<ColumnRef> columns, Filter filter) {
        Open current = open(task.selecting(null));
        RowScope scope =
                (task.selected() == null ? wanted : wanted.selecting(task.selected())).without(current.deleted());
        if (!task.hasEqualityDeletes()) {
            return current.file().scan(current.table(), columns, filter, scope, matchers);
        }
        // Apply the filter first, so that the equality columns are read only for rows that pass it.
        RoaringBitmap passed = filter.equals(Filter.all())
                ? null
                : current.file()
                        .scan(current.table(), List.of(), filter, scope, matchers)
                        .drainPositions();
        RowScope live = passed == null ? scope : scope.selecting(passed);
        if (passed == null || !passed.isEmpty()) {
            live = live.without(deletedByEquality(current.file(), task, filter, live));
        }
        return current.file().scan(current.table(), columns, Filter.all(), live);
    }

    /** The positions of an Iceberg file's live rows that pass the filter. */
    public RoaringBitmap positions(FileTask task, Filter filter) {
        if (!task.hasEqualityDeletes() && (filter.equals(Filter.all()) || matchesWhole(task, filter))) {
            return RoaringBitmap.flip(
                    PositionDeletes.load(io, task.path(), task.deletes(), counts), 0, task.rowCount());
        }
        return scan(task, RowScope.WHOLE_FILE, List.of(), filter).drainPositions();
    }

    /**
     * Whether every row of a file passes the filter for which it was planned. A manifest's bounds are copied from the
     * file's footer, so a reader {@link #forRemoval for removal} trusts them only if we wrote the file. Partition
     * values are always trusted.
     */
    public boolean matchesWhole(FileTask task, Filter filter) {
        if (!task.mustMatch() || !options.checksMatches()) {
            return task.mustMatch();
        }
        Field table = target.table(task);
        Filter left = filter.residual(in -> {
            Field field = table.at(in.column().path());
            return task.partitionValues().stream().anyMatch(value -> value.fieldId() == field.id())
                    ? MatchResult.of(in.matches(field.fallback()))
                    : MatchResult.MIGHT_MATCH;
        });
        return left.equals(Filter.all())
                || open(task.withoutDeletes().selecting(null)).file().footer().isOwn();
    }

    /** Estimates what a scan of a file would read, from the column indexes of one row group. */
    public ScanEstimate estimate(FileTask task, List<ColumnRef> columns, Filter filter) {
        Open current = open(task.withoutDeletes());
        return current.file().estimate(current.table(), columns, filter, 1);
    }

    /**
     * The rows that were deleted or revived since the file had the earlier deletes. The data file is opened only if
     * there are equality deletes.
     */
    public ChangedRows changedSince(List<DeleteSource> earlier, FileTask task) {
        RoaringBitmap before = PositionDeletes.load(io, task.path(), earlier, counts);
        RoaringBitmap after = PositionDeletes.load(io, task.path(), task.deletes(), counts);
        FileTask old = task.withDeletes(earlier);
        if (old.hasEqualityDeletes() || task.hasEqualityDeletes()) {
            ParquetFile file = open(task.withoutDeletes()).file();
            Set<DeleteSource> shared = new HashSet<>(earlier);
            shared.retainAll(Set.copyOf(task.deletes()));
            List<DeleteSource> differing = Stream.concat(earlier.stream(), task.deletes().stream())
                    .filter(source -> !shared.contains(source))
                    .toList();
            // Only rows that a differing delete touches can have changed, so the shared deletes are tested on those
            // only.
            RoaringBitmap suspects = RoaringBitmap.xor(before, after);
            suspects.or(deletedByEquality(file, task.withDeletes(differing), Filter.all(), RowScope.WHOLE_FILE));
            if (!suspects.isEmpty()) {
                before.or(deletedByEquality(file, old, Filter.all(), RowScope.WHOLE_FILE.selecting(suspects)));
                after.or(deletedByEquality(file, task, Filter.all(), RowScope.WHOLE_FILE.selecting(suspects)));
            }
        }
        return new ChangedRows(RoaringBitmap.andNot(after, before), RoaringBitmap.andNot(before, after));
    }

    /** Names the files that will be read next, so that they can be fetched at once. */
    public void announce(List<FileTask> files) {
        ahead.announce(files.stream()
                .filter(file -> open == null || !open.task().path().equals(file.path()))
                .collect(Collectors.toMap(FileTask::path, FileTask::length, (one, same) -> one)));
    }

    @Override
    public void close() {
        try (ownDeletes) {
            closeFile();
        }
    }

    private void closeFile() {
        if (open != null) {
            ParquetFile file = open.file();
            open = null;
            file.close();
        }
    }

    private RoaringBitmap deletedByEquality(ParquetFile file, FileTask task, Filter passed, RowScope scope) {
        return equalityDeletes.deleted(
                new EqualityDeletes.Scan(io, ((SnapshotScan) target).fields(), target.table(), passed, counts),
                file,
                task,
                scope);
    }

    private Open open(FileTask task) {
        if (open == null || !open.task().equals(task)) {
            closeFile();
            RoaringBitmap deleted = PositionDeletes.load(io, task.path(), task.deletes(), counts);
            Field table = target.table(task);
            open = new Open(task, ahead.open(task.path(), task.length(), counts).with(options), table, deleted);
        }
        return open;
    }
}
