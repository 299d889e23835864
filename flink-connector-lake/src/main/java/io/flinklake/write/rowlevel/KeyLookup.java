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
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the existing rows that have the same primary key as a row of some newly written files. The keys are read back
 * from those files in batches, and each batch becomes the filter of a pruned scan of the table's key columns.
 */
public final class KeyLookup {
    private static final int KEYS_AT_ONCE = 250_000;

    private final SnapshotScan table;
    private final List<ColumnRef> columns;
    private final FilePruner narrowing;
    private final Function<Filter, List<FileTask>> planner;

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

    /** Finds the rows with the written files' keys, in those of the table's files whose paths pass {@code searched}. */
    public FilePositions rowsWithSameKeys(List<WrittenFile> written, Predicate<String> searched) {
        return rowsWithKeysIn(written.stream().map(WrittenFile::toTask).toList(), searched);
    }

    /** Like {@link #rowsWithSameKeys}, for any files that have the key's columns. */
    public FilePositions rowsWithKeysIn(List<FileTask> keyFiles, Predicate<String> searched) {
        FilePositions found = new FilePositions();
        List<List<SortableValue>> keys = new ArrayList<>();
        try (TaskReader newFiles = new TaskReader(table, new ScanCounts())) {
            for (FileTask task : keyFiles) {
                try (FileScan scan = newFiles.scan(task, RowScope.WHOLE_FILE, columns, Filter.all())) {
                    for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                        for (int row = 0; row < batch.size(); row++) {
                            keys.add(batch.sortableValues(row));
                        }
                        if (keys.size() >= KEYS_AT_ONCE) {
                            search(keys, searched, found);
                            keys.clear();
                        }
                    }
                }
            }
        }
        search(keys, searched, found);
        return found;
    }

    /** Formats the key of one row for an error message. */
    public String describe(FileTask file, int position) {
        RowScope scope = RowScope.WHOLE_FILE.selecting(RoaringBitmap.bitmapOf(position));
        try (TaskReader reader = new TaskReader(table, new ScanCounts());
                FileScan scan = reader.scan(file, scope, columns, Filter.all())) {
            RowData row = new VectorRow(requireNonNull(scan.next()).columns()).at(0);
            return IntStream.range(0, columns.size())
                    .mapToObj(i ->
                            RowData.createFieldGetter(columns.get(i).type(), i).getFieldOrNull(row))
                    .map(String::valueOf)
                    .collect(Collectors.joining(", ", "(", ")"));
        }
    }

    private void search(List<List<SortableValue>> keys, Predicate<String> searched, FilePositions found) {
        if (keys.isEmpty()) {
            return;
        }
        Filter filter = Filter.inEach(columns, keys);
        // The filter tests each column separately, so for a composite key it also passes other combinations of the
        // values. Those rows are checked against the exact keys.
        Set<List<SortableValue>> exact = columns.size() == 1 ? null : new HashSet<>(keys);
        try (TaskReader reader = TaskReader.forRemoval(table, new ScanCounts())) {
            List<FileTask> files = planner.apply(filter).stream()
                    .filter(file -> searched.test(file.path()))
                    .toList();
            for (FileTask file : narrowing.prune(files, filter)) {
                if (exact == null) {
                    found.of(file.path()).or(reader.positions(file, filter));
                    continue;
                }
                try (FileScan scan = reader.scan(file, RowScope.WHOLE_FILE, columns, filter)) {
                    for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                        for (int row = 0; row < batch.size(); row++) {
                            if (exact.contains(batch.sortableValues(row))) {
                                found.of(file.path()).add(Math.toIntExact(batch.position(row)));
                            }
                        }
                    }
                }
            }
        }
    }
}
