package io.flinklake.scan;

import static java.util.Objects.requireNonNull;

import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileEntry;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    private final List<ColumnRef> columns;
    private final Set<Integer> boundedFields;
    private final Map<String, ZoneMap> zones = new HashMap<>();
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
        this.target = target;
        this.columns = columns;
        this.boundedFields = new HashSet<>(target.fieldIds(columns));
        this.boundedFields.addAll(furtherFields);
        this.files = new LiveFiles(boundedFields);
    }

    /** Updates the index to a snapshot. Null stands for the table before its first commit. */
    public void moveTo(Table table, @Nullable Snapshot snapshot) {
        if (table.schema().schemaId() != schemaId) {
            // Rebuild after a schema change: cached partition values still have their columns' old types.
            target = target.withTable(table);
            files = new LiveFiles(boundedFields);
            zones.clear();
            schemaId = table.schema().schemaId();
        }
        for (LiveFiles.Change change : files.moveTo(table, snapshot)) {
            String path = change.either().file().location();
            if (change.after() == null) {
                zones.remove(path);
            } else if (change.before() == null) {
                zones.put(path, target.zoneMap(change.after(), columns));
            }
        }
    }

    /** The scan that describes the table's fields as of the last {@link #moveTo}. */
    public SnapshotScan target() {
        return target;
    }

    /** The id of the table's schema at the last {@link #moveTo}. */
    public int schemaId() {
        return schemaId;
    }

    /** Whether the bounds of a file outside the index overlap those of any indexed file in all the indexed columns. */
    public boolean overlaps(DataFile other, PartitionSpec spec) {
        ZoneMap zone = target.zoneMap(new FileEntry(other, spec, List.of()), columns);
        Filter within = Filter.and(columns.stream()
                .map(column -> {
                    Bounds bounds = zone.column(column).bounds();
                    return bounds.lower() == null
                                    || bounds.upper() == null
                                    || bounds.mayHoldNull()
                                    || bounds.mayHoldNan()
                            ? Filter.all()
                            : Filter.in(column, ValueSet.between(bounds.lower(), bounds.upper()));
                })
                .toList());
        return zones.values().stream().anyMatch(each -> !each.residual(within).equals(Filter.none()));
    }

    /** A data file with its deletes, or null if the file is not live. */
    public @Nullable FileScanTask entry(String path) {
        return files.entry(path);
    }

    public Set<String> paths() {
        return Collections.unmodifiableSet(zones.keySet());
    }

    /** Every file that might hold a row which passes a filter on the columns. */
    public List<FileTask> plan(Filter filter) {
        List<FileTask> found = new ArrayList<>();
        zones.forEach((path, zone) -> {
            if (!zone.residual(filter).equals(Filter.none())) {
                found.add(IcebergFiles.task(requireNonNull(files.entry(path))));
            }
        });
        return found;
    }
}
