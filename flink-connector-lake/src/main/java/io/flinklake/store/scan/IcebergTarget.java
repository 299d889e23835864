package io.flinklake.store.scan;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.Field;
import io.flinklake.parquet.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.Verdict;
import io.flinklake.predicate.Zone;
import io.flinklake.store.DeclaredTable;
import io.flinklake.store.FittedField;
import io.flinklake.store.KeyFit;
import io.flinklake.store.SchemaFit;
import io.flinklake.store.TableLocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SortField;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** One snapshot of an Iceberg table. */
public final class IcebergTarget implements ScanTarget {
    private static final long serialVersionUID = 1L;
    private static final int SAMPLED_FILES = 2000;
    private static final int PLANNING_THREADS = 4;

    private final TableLocation location;
    private final TimeTravel travel;
    private final @Nullable Long snapshotId;
    private final IcebergFields fields;
    private final Field table;
    private final Set<Integer> keyIds;
    private final boolean appendOnly;
    private final @Nullable String uuid;
    private transient @Nullable Table loaded;
    /** The optimizer asks for the same files for its statistics and for each of its rules. */
    private transient volatile @Nullable Listing listed;

    private record Listing(Filter filter, List<ColumnRef> withBounds, List<FileScanTask> files) {}

    private IcebergTarget(
            TableLocation location, Table loaded, TimeTravel travel, Function<IcebergFields, Field> columns) {
        Snapshot snapshot = travel.snapshot(loaded);
        this.location = location;
        this.loaded = loaded;
        this.travel = travel;
        this.snapshotId = snapshot == null ? null : snapshot.snapshotId();
        this.fields = new IcebergFields(loaded);
        this.table = columns.apply(fields);
        this.uuid = uuidOf(loaded);
        this.keyIds = Set.copyOf(loaded.schema().identifierFieldIds());
        this.appendOnly = Boolean.parseBoolean(loaded.properties().get(DeclaredTable.APPEND_ONLY));
    }

    static IcebergTarget open(TableLocation location, DeclaredTable declared, TimeTravel travel) {
        Table stored = location.load();
        if (stored.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)) {
            throw new ValidationException(
                    "Cannot read table %s: it is encrypted, and encryption is not supported. Use the engine that made it."
                            .formatted(declared.name()));
        }
        Snapshot snapshot = travel.snapshot(stored);
        List<FittedField> columns = snapshot == null || travel.equals(TimeTravel.NOW)
                ? SchemaFit.forReading(declared.name(), declared.rowType(), stored.schema())
                : fitToThePast(declared, stored, snapshot);
        KeyFit.check(declared, stored.schema(), stored.spec());
        return new IcebergTarget(location, stored, travel, fields -> fields.table(declared.name(), columns));
    }

    /** Some columns of the table as it stands. */
    public static IcebergTarget of(TableLocation location, Table stored, List<FittedField> columns) {
        return new IcebergTarget(location, stored, TimeTravel.NOW, fields -> fields.table(stored.name(), columns));
    }

    /** Some primitive fields of the table as it stands, in their stored types: see {@link #leafColumns}. */
    public static IcebergTarget ofFields(TableLocation location, Table stored, List<Integer> ids) {
        return new IcebergTarget(location, stored, TimeTravel.NOW, fields -> fields.chainsTo(ids));
    }

    /** The same columns in another state of the table. */
    public IcebergTarget in(Table state) {
        return new IcebergTarget(location, state, TimeTravel.NOW, any -> table);
    }

    /** The same columns, with the fields of a schema that may be newer than this target. */
    public IcebergTarget knowing(int schemaId) {
        return fields.hasSchema(schemaId) ? this : in(location.load());
    }

    IcebergTarget at(Table state, Snapshot snapshot) {
        return new IcebergTarget(location, state, new TimeTravel(snapshot.snapshotId(), null), any -> table);
    }

    /** The same columns at the snapshot that another scan of the table reads. */
    public IcebergTarget alongside(IcebergTarget other) {
        return Objects.equals(snapshotId, other.snapshotId) ? this : in(other.stored());
    }

    /** Names mean what they meant at the time, unless the DDL fits only the table as it is now. */
    private static List<FittedField> fitToThePast(DeclaredTable declared, Table stored, Snapshot snapshot) {
        try {
            Schema past = SnapshotUtil.schemaFor(stored, snapshot.snapshotId());
            return SchemaFit.forReading(declared.name(), declared.rowType(), past);
        } catch (ValidationException e) {
            return SchemaFit.forReading(declared.name(), declared.rowType(), stored.schema());
        }
    }

    @Override
    public TableLocation location() {
        return location;
    }

    /** Null if the table has none yet. */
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

    /** The fields of a target made by {@link #ofFields}. */
    public List<ColumnRef> leafColumns() {
        return IcebergFields.endsOfChains(table);
    }

    /** Whether the stored table says that it takes inserts only. */
    public boolean isAppendOnly() {
        return appendOnly;
    }

    /** A table of format 1 may have none. */
    private static @Nullable String uuidOf(Table table) {
        return ((HasTableOperations) table).operations().current().uuid();
    }

    /** Refuses a later state in which the columns can no longer be read as they were planned. */
    public void checkStillFits(Table later, List<ColumnRef> columns) {
        if (uuid != null && !uuid.equals(uuidOf(later))) {
            throw StreamBrokenException.replaced(location);
        }
        columns.forEach(column -> checkStillFits(later.schema(), column.name(), table.at(column.path())));
    }

    private void checkStillFits(Schema later, String name, Field field) {
        Type type = later.findType(field.id());
        if (type == null) {
            throw StreamBrokenException.schemaChanged(location, "column '" + name + "' was dropped");
        }
        if (type.isPrimitiveType() && !SchemaFit.canRead(field.type(), type)) {
            throw StreamBrokenException.schemaChanged(
                    location,
                    "column '%s' is now of type %s, which does not fit %s"
                            .formatted(name, type, field.type().asSummaryString()));
        }
        field.children().forEach(child -> checkStillFits(later, name + "." + child.name(), child));
    }

    void checkSameKey(Schema later) {
        if (!later.identifierFieldIds().equals(keyIds)) {
            throw StreamBrokenException.schemaChanged(
                    location, "its primary key is now " + later.identifierFieldNames());
        }
    }

    /** The id of the top-level field that is, or holds, a column. */
    public int topFieldId(ColumnRef column) {
        return table.children().get(column.path().get(0)).id();
    }

    /** The top-level column with an id, if this target has it. */
    public Optional<ColumnRef> column(int fieldId) {
        return ColumnRef.all((RowType) table.type()).stream()
                .filter(column -> topFieldId(column) == fieldId)
                .findFirst();
    }

    /** A field's newest name. The schemas that had a dropped one may have expired. */
    public String fieldName(int id) {
        return fields.has(id) ? fields.stored(id).name() : "dropped field " + id;
    }

    /** A field as the newest schema that has it describes it. */
    public NestedField storedField(int id) {
        return fields.stored(id);
    }

    /** The ids of the fields by whose plain values the table's files are sorted. */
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

    IcebergFields fields() {
        return fields;
    }

    Set<Integer> fieldIds(List<ColumnRef> columns) {
        return columns.stream().map(column -> table.at(column.path()).id()).collect(Collectors.toSet());
    }

    Zone zone(FileScanTask entry, List<ColumnRef> columns) {
        return IcebergFiles.zone(entry, columns, table, fields);
    }

    @Override
    public List<FileTask> plan(Filter filter, ScanCounts counts) {
        List<ColumnRef> tested =
                filter.leaves().map(Filter.In::column).distinct().toList();
        List<FileTask> tasks = new ArrayList<>();
        forEachFile(filter, tested, task -> {
            Filter left = zone(task, tested).residual(filter);
            if (!left.equals(Filter.none())) {
                FileTask file = IcebergFiles.task(task);
                tasks.add(left.equals(Filter.all()) ? file.withVerdict(Verdict.MUST_MATCH) : file);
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

    /** Iceberg's own entries, by path, for at least the files that {@link #plan} gives. */
    public Map<String, FileScanTask> entries(Filter filter) {
        Map<String, FileScanTask> entries = new HashMap<>();
        forEachFile(filter, List.of(), task -> {
            entries.put(task.file().location(), task);
            return true;
        });
        return entries;
    }

    /** The same, with the bounds of some fields, which need not be among this target's. */
    public Map<String, FileScanTask> entries(Filter filter, Set<Integer> boundedFields) {
        if (boundedFields.isEmpty() || snapshotId == null || filter.equals(Filter.none())) {
            return entries(filter);
        }
        Map<String, FileScanTask> entries = new HashMap<>();
        planFiles(filter, boundedFields, task -> {
            entries.put(task.file().location(), task);
            return true;
        });
        return entries;
    }

    @Override
    public Sample sample(Filter filter, List<ColumnRef> columns) {
        List<Zone> zones = new ArrayList<>();
        forEachFile(filter, columns, task -> zones.add(zone(task, columns)) && zones.size() < SAMPLED_FILES);
        double rows = (double) zones.stream().mapToLong(Zone::rowCount).sum();
        return new Sample(
                zones,
                zones.size() < SAMPLED_FILES
                        ? 1
                        : Math.max(2, total(SnapshotSummary.TOTAL_RECORDS_PROP) / Math.max(1, rows)));
    }

    /** Visits the files that Iceberg cannot rule out, until the visitor returns false. */
    void forEachFile(Filter filter, List<ColumnRef> withBounds, Predicate<FileScanTask> visitor) {
        if (snapshotId == null || filter.equals(Filter.none())) {
            return;
        }
        Listing known = listed;
        if (known != null && known.filter().equals(filter) && known.withBounds().containsAll(withBounds)) {
            var unused = known.files().stream().allMatch(visitor);
            return;
        }
        List<FileScanTask> seen = new ArrayList<>();
        if (planFiles(
                        filter,
                        fieldIds(withBounds),
                        task -> (seen.size() == SAMPLED_FILES || seen.add(task)) && visitor.test(task))
                && seen.size() < SAMPLED_FILES) {
            listed = new Listing(filter, withBounds, seen);
        }
    }

    /** False if the visitor ended it. */
    private boolean planFiles(Filter filter, Set<Integer> boundedFields, Predicate<FileScanTask> visitor) {
        Table stored = stored();
        TableScan scan = stored.newScan()
                .useSnapshot(snapshot(requireNonNull(snapshotId)).snapshotId());
        Schema schema = scan.schema();
        List<String> names = boundedFields.stream()
                .map(schema::findColumnName)
                .filter(Objects::nonNull)
                .toList();
        // With residuals, Iceberg would also filter equality deletes, by columns that are no part of their key.
        scan = scan.filter(new IcebergFilters(table, stored.schema(), schema).convert(filter))
                .ignoreResiduals();
        // Iceberg's shared pool would keep the class loader of the first job that used it.
        ExecutorService pool = Executors.newFixedThreadPool(PLANNING_THREADS);
        scan = scan.planWith(pool);
        try (CloseableIterable<FileScanTask> tasks =
                (names.isEmpty() ? scan : scan.includeColumnStats(names)).planFiles()) {
            for (FileScanTask task : tasks) {
                if (!visitor.test(task)) {
                    return false;
                }
            }
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot plan a scan of " + location + ": " + e, e);
        } finally {
            pool.shutdownNow();
        }
    }

    private long total(String property) {
        Map<String, String> summary =
                snapshotId == null ? null : snapshot(snapshotId).summary();
        return summary == null ? 0 : Long.parseLong(summary.getOrDefault(property, "0"));
    }

    /** The snapshot that this target reads; null if the table had none. */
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

    /** The table as this process first loaded it, which may be later than the snapshot that is read. */
    public Table stored() {
        if (loaded == null) {
            loaded = location.load();
        }
        return loaded;
    }
}
