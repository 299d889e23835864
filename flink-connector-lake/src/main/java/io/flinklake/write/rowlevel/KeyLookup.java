package io.flinklake.write.rowlevel;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.WrittenFile;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the existing rows that have the same primary key as a row of some newly written files. The keys are read back
 * from those files in batches, and each batch becomes the filter of a pruned scan of the table's key columns. With a
 * cache, only the files that it does not cover are scanned.
 */
public final class KeyLookup {
    static final int KEYS_AT_ONCE = 250_000;

    private final SnapshotScan table;
    private final List<ColumnRef> columns;
    private final FilePruner narrowing;
    private final Function<Filter, List<FileTask>> planner;
    private @Nullable KeyPositions cache;

    public KeyLookup(SnapshotScan table) {
        this(table, FilePruner.NONE);
    }

    KeyLookup(SnapshotScan table, FilePruner narrowing) {
        this(table, filter -> table.plan(filter, new ScanCounts()), narrowing);
    }

    /**
     * Creates a lookup that plans its files with the given function.
     *
     * @param planner returns the files that might hold a row which passes a filter
     */
    public KeyLookup(SnapshotScan table, Function<Filter, List<FileTask>> planner, FilePruner narrowing) {
        this.planner = planner;
        this.narrowing = narrowing;
        this.table = table;
        this.columns = table.leafColumns();
    }

    /** Makes this lookup use a cache. It then finds deleted rows too, and searches all files that the cache covers. */
    public KeyLookup using(KeyPositions positions) {
        cache = positions;
        return this;
    }

    /** Finds the rows with the written files' keys, in those of the table's files whose paths pass {@code searched}. */
    public FilePositions rowsWithSameKeys(List<WrittenFile> written, Predicate<String> searched) {
        return rowsWithKeysIn(written.stream().map(WrittenFile::toTask).toList(), searched);
    }

    /** Like {@link #rowsWithSameKeys}, for any files that have the key's columns. */
    public FilePositions rowsWithKeysIn(List<FileTask> keyFiles, Predicate<String> searched) {
        FilePositions found = new FilePositions();
        List<Batch> keys = new ArrayList<>();
        long total = keyFiles.stream().mapToLong(FileTask::rowCount).sum();
        long done = 0;
        int held = 0;
        try (TaskReader newFiles = new TaskReader(table, new ScanCounts())) {
            for (FileTask task : keyFiles) {
                try (FileScan scan = newFiles.scan(task, RowScope.WHOLE_FILE, columns, Filter.all())) {
                    for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                        keys.add(batch);
                        held += batch.size();
                        if (held >= KEYS_AT_ONCE) {
                            search(keys, searched, found);
                            keys.clear();
                            done += held;
                            held = 0;
                            if (cache != null) {
                                cache.startFill((double) (total - done) / (double) done);
                            }
                        }
                    }
                }
            }
        }
        search(keys, searched, found);
        return found;
    }

    /** Tests the key of each of a file's rows, and returns the positions of those that pass. */
    public RoaringBitmap positions(FileTask file, Predicate<List<SortableValue>> wanted) {
        try (TaskReader reader = new TaskReader(table, new ScanCounts())) {
            return positions(reader, file, Filter.all(), wanted);
        }
    }

    /** Formats the key of one row for an error message. */
    public String describe(FileTask file, int position) {
        RowScope scope = RowScope.WHOLE_FILE.selecting(RoaringBitmap.bitmapOf(position));
        try (TaskReader reader = new TaskReader(table, new ScanCounts());
                FileScan scan = reader.scan(file, scope, columns, Filter.all())) {
            RowData row = new VectorRow(requireNonNull(scan.next()).columns()).at(0);
            return IntStream.range(0, columns.size())
                    .mapToObj(i -> text(
                            RowData.createFieldGetter(columns.get(i).type(), i).getFieldOrNull(row), columns.get(i)))
                    .collect(Collectors.joining(", ", "(", ")"));
        }
    }

    private String text(@Nullable Object value, ColumnRef column) {
        Type.TypeID stored = table.storedField(
                        table.fieldIds(List.of(column)).iterator().next())
                .type()
                .typeId();
        if (value instanceof byte[] bytes) {
            return stored == Type.TypeID.UUID
                    ? UUIDUtil.convert(bytes).toString()
                    : "x'" + HexFormat.of().formatHex(bytes) + "'";
        } else if (value instanceof Integer days && stored == Type.TypeID.DATE) {
            return LocalDate.ofEpochDay(days).toString();
        } else if (value instanceof Integer millis && stored == Type.TypeID.TIME) {
            return LocalTime.ofNanoOfDay(millis * 1_000_000L).toString();
        }
        return String.valueOf(value);
    }

    private void search(List<Batch> keys, Predicate<String> searched, FilePositions found) {
        KeyPositions cached = cache;
        if (keys.isEmpty()) {
            return;
        } else if (cached == null) {
            scan(keys, searched, List.of(), found);
            return;
        }
        List<FileTask> unchecked = cached.find(keys, found);
        long count = keys.stream().mapToLong(Batch::size).sum();
        if ((!unchecked.isEmpty() || !cached.coversAll())
                && scan(keys, path -> searched.test(path) && !cached.covers(path), unchecked, found)) {
            cached.metrics().missed(count);
        } else {
            cached.metrics().hit(count);
        }
    }

    /** Scans the planned files and some further ones for the keys, and returns whether there were any such files. */
    private boolean scan(List<Batch> batches, Predicate<String> searched, List<FileTask> further, FilePositions found) {
        List<List<SortableValue>> keys = new ArrayList<>();
        for (Batch batch : batches) {
            for (int row = 0; row < batch.size(); row++) {
                keys.add(batch.sortableValues(row));
            }
        }
        Filter filter = Filter.inEach(columns, keys);
        List<FileTask> planned = planner.apply(filter).stream()
                .filter(file -> searched.test(file.path()))
                .toList();
        if (planned.isEmpty() && further.isEmpty()) {
            return false;
        }
        // The filter tests each column separately, so for a composite key it also passes other combinations of the
        // values. Those rows are checked against the exact keys.
        Set<List<SortableValue>> exact = columns.size() == 1 ? null : new HashSet<>(keys);
        long start = System.nanoTime();
        List<FileTask> files = new ArrayList<>(narrowing.prune(planned, filter));
        long indexNanos = System.nanoTime() - start;
        planned.forEach(file -> recordScan(file, indexNanos / planned.size(), 0));
        files.addAll(further);
        try (TaskReader reader = TaskReader.forRemoval(table, new ScanCounts())) {
            for (FileTask file : files) {
                start = System.nanoTime();
                RoaringBitmap rows = exact == null
                        ? reader.positions(file, filter)
                        : positions(reader, file, filter, exact::contains);
                found.of(file.path()).or(rows);
                recordScan(file, System.nanoTime() - start, rows.getLongCardinality());
            }
        }
        return true;
    }

    private RoaringBitmap positions(
            TaskReader reader, FileTask file, Filter filter, Predicate<List<SortableValue>> wanted) {
        RoaringBitmap rows = new RoaringBitmap();
        try (FileScan scan = reader.scan(file, RowScope.WHOLE_FILE, columns, filter)) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    if (wanted.test(batch.sortableValues(row))) {
                        rows.add(Math.toIntExact(batch.position(row)));
                    }
                }
            }
        }
        return rows;
    }

    private void recordScan(FileTask file, long nanos, long rowsFound) {
        if (cache != null) {
            cache.recordScan(file.path(), nanos, rowsFound);
        }
    }
}
