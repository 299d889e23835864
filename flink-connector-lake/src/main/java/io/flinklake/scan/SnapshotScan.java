package io.flinklake.scan;

import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFields;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.KeyValidation;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.schema.TableGeneration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SortField;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** A scan of one snapshot of an Iceberg table. */
public final class SnapshotScan implements ScanTarget {
    private static final long serialVersionUID = 1L;
    /** Equal to the listing's cache limit, so that a sample which covers all files is also cached. */
    private static final int SAMPLED_FILES = FileListing.KEPT_FILES;

    private final TableLocation location;
    private final TimeTravel travel;
    private final @Nullable Long snapshotId;
    private final IcebergFields fields;
    private final Field table;
    private final PlannedSchema plannedSchema;
    private final boolean appendOnly;
    private final FileListing listing = new FileListing(this);
    private transient @Nullable Table loaded;

    private SnapshotScan(
            TableLocation location, Table loaded, TimeTravel travel, Function<IcebergFields, Field> columns) {
        location.checkScannable();
        Snapshot snapshot = travel.snapshot(loaded);
        this.location = location;
        this.loaded = loaded;
        this.travel = travel;
        this.snapshotId = snapshot == null ? null : snapshot.snapshotId();
        this.fields = new IcebergFields(loaded);
        this.table = columns.apply(fields);
        this.plannedSchema = new PlannedSchema(location, loaded, table);
        this.appendOnly = Boolean.parseBoolean(loaded.properties().get(DeclaredTable.APPEND_ONLY));
    }

    static SnapshotScan open(TableLocation location, Table stored, DeclaredTable declared, TimeTravel travel) {
        if (stored.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)) {
            throw new ValidationException(
                    "Cannot read table %s: it is encrypted, and encryption is not supported. Use the engine that made it."
                            .formatted(declared.name()));
        }
        TableSupport.checkNotMoved(
                location, ((HasTableOperations) stored).operations().current());
        Snapshot snapshot = travel.snapshot(stored);
        if (snapshot != null
                && !travel.equals(TimeTravel.NOW)
                && TableGeneration.isEarlier(snapshot, stored.properties())) {
            return beforeReplacement(location, stored, declared, travel, snapshot);
        }
        if (snapshot != null
                && !travel.equals(TimeTravel.NOW)
                && !declared.primaryKey().isEmpty()
                && PrimaryKeys.isUnchecked(snapshot, stored.properties())) {
            throw new ValidationException(
                    "Cannot read snapshot %s of table %s with its PRIMARY KEY: the key was added later, and the rows of that time may repeat it. Use FOR SYSTEM_TIME AS OF in its catalog, or a DDL without the key."
                            .formatted(snapshot.snapshotId(), declared.name()));
        }
        List<BoundField> columns = snapshot == null || travel.equals(TimeTravel.NOW)
                ? SchemaBinder.forReading(declared.name(), declared.rowType(), stored.schema())
                : bindToPastSchema(declared, stored, snapshot);
        KeyValidation.check(declared, stored.schema(), stored.spec());
        return new SnapshotScan(location, stored, travel, fields -> fields.table(declared.name(), columns));
    }

    /**
     * Opens a snapshot from before the table was replaced. The current columns and key say nothing about its rows, so
     * the DDL must match the snapshot's own schema.
     */
    private static SnapshotScan beforeReplacement(
            TableLocation location, Table stored, DeclaredTable declared, TimeTravel travel, Snapshot snapshot) {
        Schema past = SnapshotUtil.schemaFor(stored, snapshot.snapshotId());
        try {
            List<BoundField> columns = SchemaBinder.forReading(declared.name(), declared.rowType(), past);
            KeyValidation.checkPrimaryKey(declared, past);
            return new SnapshotScan(location, stored, travel, fields -> fields.table(declared.name(), columns));
        } catch (ValidationException e) {
            throw new ValidationException(
                    "Cannot read snapshot %s of table %s with this DDL: the table has been replaced since. Use FOR SYSTEM_TIME AS OF in its catalog, or a DDL of that time. %s"
                            .formatted(snapshot.snapshotId(), declared.name(), e.getMessage()),
                    e);
        }
    }

    /** A scan of some columns in the table's current snapshot. */
    public static SnapshotScan of(TableLocation location, Table stored, List<BoundField> columns) {
        return new SnapshotScan(location, stored, TimeTravel.NOW, fields -> fields.table(stored.name(), columns));
    }

    /** A scan of some primitive fields in the current snapshot, in their stored types: see {@link #leafColumns}. */
    public static SnapshotScan ofFields(TableLocation location, Table stored, List<Integer> ids) {
        return new SnapshotScan(location, stored, TimeTravel.NOW, fields -> fields.chainsTo(ids));
    }

    /** A scan of the same columns in the current snapshot of another state of the table. */
    public SnapshotScan withTable(Table state) {
        return new SnapshotScan(location, state, TimeTravel.NOW, later -> later.withCurrentNames(table));
    }

    /** This scan if it knows the given schema, and otherwise a scan of the same columns in the reloaded table. */
    public SnapshotScan withSchema(int schemaId) {
        return fields.hasSchema(schemaId) ? this : withTable(location.load());
    }

    public SnapshotScan withSnapshot(Table state, Snapshot snapshot) {
        return new SnapshotScan(
                location, state, new TimeTravel(snapshot.snapshotId(), null), later -> later.withCurrentNames(table));
    }

    /** The same columns at the snapshot that another scan of the table reads. */
    public SnapshotScan withSnapshotOf(SnapshotScan other) {
        return Objects.equals(snapshotId, other.snapshotId) ? this : withTable(other.stored());
    }

    /**
     * A value that is equal for all names of one table. It includes the metadata folder, because a copied table keeps
     * the original's UUID.
     */
    public Object identity() {
        TableMetadata metadata = ((HasTableOperations) stored()).operations().current();
        return Arrays.asList(
                metadata.uuid(),
                location.branch(),
                new Path(metadata.metadataFileLocation()).getParent().getPath());
    }

    /** Binds column names to the snapshot's schema, and falls back to the current one if the DDL does not match. */
    private static List<BoundField> bindToPastSchema(DeclaredTable declared, Table stored, Snapshot snapshot) {
        try {
            Schema past = SnapshotUtil.schemaFor(stored, snapshot.snapshotId());
            return SchemaBinder.forReading(declared.name(), declared.rowType(), past);
        } catch (ValidationException e) {
            return SchemaBinder.forReading(declared.name(), declared.rowType(), stored.schema());
        }
    }

    @Override
    public TableLocation location() {
        return location;
    }

    /** The id of the snapshot that is read, or null if the table has none yet. */
    public @Nullable Long snapshotId() {
        return snapshotId;
    }

    public boolean isTimeTravel() {
        return !travel.equals(TimeTravel.NOW);
    }

    @Override
    public Field table() {
        return table;
    }

    @Override
    public Field table(FileTask file) {
        return fields.withPartitionValues(table, file);
    }

    /** The requested fields of a scan that was made by {@link #ofFields}. */
    public List<ColumnRef> leafColumns() {
        return IcebergFields.endsOfChains(table);
    }

    /** Whether the stored table says that it takes inserts only. */
    public boolean isAppendOnly() {
        return appendOnly;
    }

    /** The schema at planning time, against which a long-running job checks the table's later states. */
    public PlannedSchema plannedSchema() {
        return plannedSchema;
    }

    /** The id of the top-level field that is, or holds, a column. */
    public int topFieldId(ColumnRef column) {
        return table.children().get(column.path().get(0)).id();
    }

    /** The top-level column with a field id, if this scan has it. */
    public Optional<ColumnRef> column(int fieldId) {
        return ColumnRef.all((RowType) table.type()).stream()
                .filter(column -> topFieldId(column) == fieldId)
                .findFirst();
    }

    /** A field's newest name, or a placeholder if it was dropped and every schema that had it has expired. */
    public String fieldName(int id) {
        return fields.has(id) ? fields.stored(id).name() : "dropped field " + id;
    }

    /** A field's definition in the newest schema that has it. */
    public NestedField storedField(int id) {
        return fields.stored(id);
    }

    /** The source field ids of the table's sort order, up to its first non-identity transform. */
    public List<Integer> sortedBy() {
        return stored().sortOrder().fields().stream()
                .takeWhile(field -> field.transform().isIdentity())
                .map(SortField::sourceId)
                .toList();
    }

    /** All data files, without their deletes, in the order in which a backfill reads them. */
    public List<FileTask> filesByAge() {
        List<FileScanTask> entries = new ArrayList<>(entries(Filter.all()).values());
        entries.sort(Comparator.comparingLong((FileScanTask entry) -> IcebergFiles.sequenceNumber(entry.file()))
                .thenComparing(entry -> entry.file().location()));
        return entries.stream()
                .map(entry -> IcebergFiles.task(entry).withoutDeletes().withRowGroupStarts(List.of()))
                .toList();
    }

    public FileListing listing() {
        return listing;
    }

    IcebergFields fields() {
        return fields;
    }

    public Set<Integer> fieldIds(List<ColumnRef> columns) {
        return columns.stream().map(column -> table.at(column.path()).id()).collect(Collectors.toSet());
    }

    public ZoneMap zoneMap(FileScanTask entry, List<ColumnRef> columns) {
        return IcebergFiles.zoneMap(entry, columns, table, fields);
    }

    @Override
    public List<FileTask> plan(Filter filter, ScanCounts counts) {
        List<ColumnRef> tested =
                filter.leaves().map(Filter.In::column).distinct().toList();
        List<FileTask> tasks = new ArrayList<>();
        listing.forEachFile(filter, tested, task -> {
            Filter left = zoneMap(task, tested).residual(filter);
            if (!left.equals(Filter.none())) {
                FileTask file = IcebergFiles.task(task);
                tasks.add(left.equals(Filter.all()) ? file.withMatch(MatchResult.MUST_MATCH) : file);
            }
            return true;
        });
        long plannedBytes = tasks.stream().mapToLong(FileTask::length).sum();
        counts.add(
                ScanCounts.Kind.FILES_SKIPPED,
                Math.max(0, total(SnapshotSummary.TOTAL_DATA_FILES_PROP) - tasks.size()));
        counts.add(
                ScanCounts.Kind.BYTES_SKIPPED, Math.max(0, total(SnapshotSummary.TOTAL_FILE_SIZE_PROP) - plannedBytes));
        return tasks;
    }

    /** A column's bounds in at least the files that {@link #plan} gives, by path. */
    public Map<String, Bounds> fileBounds(Filter filter, ColumnRef column) {
        Map<String, Bounds> bounds = new HashMap<>();
        listing.forEachFile(filter, List.of(column), task -> {
            bounds.put(
                    task.file().location(),
                    zoneMap(task, List.of(column)).column(column).bounds());
            return true;
        });
        return bounds;
    }

    /** Iceberg's own entries, by path, for at least the files that {@link #plan} gives. */
    public Map<String, FileScanTask> entries(Filter filter) {
        Map<String, FileScanTask> entries = new HashMap<>();
        listing.forEachFile(filter, List.of(), task -> {
            entries.put(task.file().location(), task);
            return true;
        });
        return entries;
    }

    /** Like {@link #entries(Filter)}, with the bounds of some fields, which need not be among this scan's columns. */
    public Map<String, FileScanTask> entries(Filter filter, Set<Integer> boundedFields) {
        if (boundedFields.isEmpty() || snapshotId == null || filter.equals(Filter.none())) {
            return entries(filter);
        }
        Map<String, FileScanTask> entries = new HashMap<>();
        listing.planFiles(filter, boundedFields, task -> {
            entries.put(task.file().location(), task);
            return true;
        });
        return entries;
    }

    @Override
    public Sample sample(Filter filter, List<ColumnRef> columns) {
        List<ZoneMap> zones = new ArrayList<>();
        listing.forEachFile(filter, columns, task -> zones.add(zoneMap(task, columns)) && zones.size() < SAMPLED_FILES);
        double rows = (double) zones.stream().mapToLong(ZoneMap::rowCount).sum();
        return new Sample(
                zones,
                zones.size() < SAMPLED_FILES
                        ? 1
                        : Math.max(2, total(SnapshotSummary.TOTAL_RECORDS_PROP) / Math.max(1, rows)));
    }

    private long total(String property) {
        Map<String, String> summary =
                snapshotId == null ? null : snapshot(snapshotId).summary();
        return summary == null ? 0 : Long.parseLong(summary.getOrDefault(property, "0"));
    }

    /** The snapshot that this scan reads, looked up in a state of the table; null if the table had none. */
    public @Nullable Snapshot snapshotIn(Table state) {
        return snapshotId == null ? null : snapshot(state, snapshotId);
    }

    private Snapshot snapshot(long id) {
        return snapshot(stored(), id);
    }

    private Snapshot snapshot(Table state, long id) {
        Snapshot snapshot = state.snapshot(id);
        if (snapshot == null) {
            throw new ValidationException("Cannot read snapshot " + id + " of " + location
                    + ": it was removed after the statement was planned. Run the statement again.");
        }
        return snapshot;
    }

    /** The table as this process first loaded it, which may be newer than the snapshot that is read. */
    public Table stored() {
        if (loaded == null) {
            loaded = location.load();
        }
        return loaded;
    }
}
