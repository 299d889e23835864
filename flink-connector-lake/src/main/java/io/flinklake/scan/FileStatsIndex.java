package io.flinklake.scan;

import static java.util.Objects.requireNonNull;

import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * An in-memory index of every file's bounds for a few columns, for planning many scans of a changing table. Planning
 * does no I/O, and catching up with a commit reads only that commit's manifests.
 */
public final class FileStatsIndex {
    private record Indexed(ZoneMap zone, long arrival) {}

    private final List<ColumnRef> columns;
    private final Set<Integer> boundedFields;
    private final boolean withDeletes;
    private final Map<String, Indexed> indexed = new HashMap<>();

    /** The paths of the files, by a number that counts them in the order in which they were added. */
    private final NavigableMap<Long, String> arrivals = new TreeMap<>();

    private long nextArrival;
    private SnapshotScan target;
    private LiveFiles files;
    private int schemaId = -1;

    /** Creates an index that is empty until the first {@link #moveTo}. */
    public FileStatsIndex(SnapshotScan target, List<ColumnRef> columns) {
        this(target, columns, Set.of());
    }

    /**
     * Creates an index that also keeps the bounds of other fields.
     *
     * @param furtherFields the ids of additional fields whose bounds each {@link #entry} carries
     */
    public FileStatsIndex(SnapshotScan target, List<ColumnRef> columns, Set<Integer> furtherFields) {
        this(target, columns, furtherFields, true);
    }

    private FileStatsIndex(
            SnapshotScan target, List<ColumnRef> columns, Set<Integer> furtherFields, boolean withDeletes) {
        this.withDeletes = withDeletes;
        this.target = target;
        this.columns = columns;
        this.boundedFields = new HashSet<>(target.fieldIds(columns));
        this.boundedFields.addAll(furtherFields);
        this.files = new LiveFiles(boundedFields, withDeletes);
    }

    /** Creates an index whose files have no deletes, which spares it the delete manifests. */
    public static FileStatsIndex ofDataFiles(SnapshotScan target, List<ColumnRef> columns) {
        return new FileStatsIndex(target, columns, Set.of(), false);
    }

    /**
     * Updates the index to a snapshot, and returns the files that changed. Null stands for the table before its first
     * commit. After a schema change the index starts empty, and all files count as added.
     */
    public List<LiveFiles.Change> moveTo(Table table, @Nullable Snapshot snapshot) {
        if (table.schema().schemaId() != schemaId) {
            // Rebuild after a schema change: cached partition values still have their columns' old types.
            target = target.withTable(table);
            files = new LiveFiles(boundedFields, withDeletes);
            indexed.clear();
            arrivals.clear();
            schemaId = table.schema().schemaId();
        }
        List<LiveFiles.Change> changes = files.moveTo(table, snapshot);
        // If the loop fails, the changes are lost. The next move then starts afresh.
        int current = schemaId;
        schemaId = -1;
        for (LiveFiles.Change change : changes) {
            String path = change.either().file().location();
            if (change.after() == null) {
                arrivals.remove(requireNonNull(indexed.remove(path)).arrival());
            } else if (change.before() == null) {
                indexed.put(path, new Indexed(target.zoneMap(change.after(), columns), nextArrival));
                arrivals.put(nextArrival++, path);
            }
        }
        schemaId = current;
        return changes;
    }

    /** Marks the present state for {@link #addedSince}. The mark 0 stands for the empty index. */
    public long mark() {
        return nextArrival;
    }

    /** The files that have been added since a mark was taken. All other files were in the index at that time too. */
    public Collection<String> addedSince(long mark) {
        return Collections.unmodifiableCollection(arrivals.tailMap(mark, true).values());
    }

    /** The scan that describes the table's fields as of the last {@link #moveTo}. */
    public SnapshotScan target() {
        return target;
    }

    /** The id of the table's schema at the last {@link #moveTo}. */
    public int schemaId() {
        return schemaId;
    }

    /** A filter that passes all values within the bounds of some files, in each of the indexed columns. */
    public Filter withinBoundsOf(List<DataFile> others, PartitionSpec spec) {
        List<ZoneMap> zones = others.stream()
                .map(file -> target.zoneMap(IcebergFiles.entry(file, spec), columns))
                .toList();
        return Filter.and(columns.stream()
                .map(column -> Filter.or(zones.stream()
                        .map(zone -> within(column, zone.column(column).bounds()))
                        .toList()))
                .toList());
    }

    private static Filter within(ColumnRef column, Bounds bounds) {
        return bounds.lower() == null || bounds.upper() == null || bounds.mayHoldNull() || bounds.mayHoldNan()
                ? Filter.all()
                : Filter.in(column, ValueSet.between(bounds.lower(), bounds.upper()));
    }

    /** Whether any of some indexed files might hold a row which passes a filter on the columns. */
    public boolean mightMatch(Filter filter, Collection<String> paths) {
        return paths.stream().anyMatch(path -> mightMatch(filter, path));
    }

    /** The bounds of an indexed file. */
    public ZoneMap zoneMap(String path) {
        return requireNonNull(indexed.get(path)).zone();
    }

    /** A task that reads an indexed file. */
    public FileTask task(String path) {
        return IcebergFiles.task(requireNonNull(files.entry(path)));
    }

    /** A data file with its deletes, or null if the file is not live. */
    public @Nullable FileScanTask entry(String path) {
        return files.entry(path);
    }

    public Set<String> paths() {
        return Collections.unmodifiableSet(indexed.keySet());
    }

    /** Every file that might hold a row which passes a filter on the columns. */
    public List<FileTask> plan(Filter filter) {
        return plan(filter, indexed.keySet());
    }

    /** Like {@link #plan(Filter)}, among some of the indexed files. */
    public List<FileTask> plan(Filter filter, Collection<String> paths) {
        return paths.stream()
                .filter(path -> mightMatch(filter, path))
                .map(this::task)
                .toList();
    }

    private boolean mightMatch(Filter filter, String path) {
        return !zoneMap(path).residual(filter).equals(Filter.none());
    }
}
