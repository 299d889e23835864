package io.flinklake.store.scan;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

import io.flinklake.parquet.Field;
import io.flinklake.parquet.ScanCounts;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.Zone;
import io.flinklake.store.DeclaredTable;
import io.flinklake.store.FittedField;
import io.flinklake.store.KeyFit;
import io.flinklake.store.SchemaFit;
import io.flinklake.store.TableLocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** One snapshot of an Iceberg table. */
public final class IcebergTarget implements ScanTarget {
    private static final long serialVersionUID = 1L;
    private static final int SAMPLED_FILES = 2000;
    private static final int PLANNING_THREADS = 4;

    private final TableLocation location;
    private final @Nullable Long snapshotId;
    private final IcebergFields fields;
    private final Field table;
    private transient @Nullable Table loaded;

    private IcebergTarget(
            TableLocation location, Table loaded, @Nullable Long snapshotId, IcebergFields fields, Field table) {
        this.location = location;
        this.loaded = loaded;
        this.snapshotId = snapshotId;
        this.fields = fields;
        this.table = table;
    }

    static IcebergTarget open(TableLocation location, DeclaredTable declared, TimeTravel travel) {
        Table stored = location.load();
        Snapshot snapshot = travel.snapshot(stored);
        IcebergFields fields = new IcebergFields(stored);
        List<FittedField> columns = snapshot == null || travel.equals(TimeTravel.NOW)
                ? SchemaFit.forReading(declared.name(), declared.rowType(), stored.schema())
                : fitToThePast(declared, stored, snapshot);
        KeyFit.check(declared, stored.schema(), stored.spec());
        return new IcebergTarget(
                location,
                stored,
                snapshot == null ? null : snapshot.snapshotId(),
                fields,
                fields.table(declared.name(), declared.rowType(), columns));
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

    static void checkReadable(ContentFile<?> file) {
        if (file.format() != FileFormat.PARQUET || file.keyMetadata() != null) {
            throw new ValidationException("Cannot read " + file.location() + ": it is "
                    + (file.keyMetadata() != null ? "encrypted" : "in format " + file.format())
                    + ", and only plain Parquet is supported. Rewrite it with the engine that wrote it.");
        }
    }

    @Override
    public TableLocation location() {
        return location;
    }

    @Override
    public Field table() {
        return table;
    }

    @Override
    public Field table(FileTask file) {
        return fields.withPartitionValues(table, file);
    }

    IcebergFields fields() {
        return fields;
    }

    @Override
    public List<FileTask> plan(Filter filter, ScanCounts counts) {
        List<ColumnRef> tested =
                filter.leaves().map(Filter.In::column).distinct().toList();
        List<FileTask> tasks = new ArrayList<>();
        forEachFile(filter, tested, task -> {
            if (!zone(task.file(), tested).residual(filter).equals(Filter.NONE)) {
                tasks.add(task(task));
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

    @Override
    public Sample sample(Filter filter, List<ColumnRef> columns) {
        List<Zone> zones = new ArrayList<>();
        forEachFile(filter, columns, task -> zones.add(zone(task.file(), columns)) && zones.size() < SAMPLED_FILES);
        double rows = (double) zones.stream().mapToLong(Zone::rowCount).sum();
        return new Sample(
                zones,
                zones.size() < SAMPLED_FILES
                        ? 1
                        : Math.max(2, total(SnapshotSummary.TOTAL_RECORDS_PROP) / Math.max(1, rows)));
    }

    /** Visits the files that Iceberg cannot rule out, until the visitor returns false. */
    private void forEachFile(Filter filter, List<ColumnRef> withBounds, Predicate<FileScanTask> visitor) {
        if (snapshotId == null || filter.equals(Filter.NONE)) {
            return;
        }
        Table stored = stored();
        if (stored.snapshot(snapshotId) == null) {
            throw new ValidationException("Cannot read snapshot " + snapshotId + " of " + location
                    + ": it was removed after the query was planned. Run the query again.");
        }
        TableScan scan = stored.newScan().useSnapshot(snapshotId);
        Schema schema = scan.schema();
        List<String> names = withBounds.stream()
                .map(column -> schema.findColumnName(table.at(column.path()).id()))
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
                    return;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot plan a scan of " + location + ": " + e, e);
        } finally {
            pool.shutdownNow();
        }
    }

    private Zone zone(DataFile file, List<ColumnRef> columns) {
        Map<ColumnRef, Zone.Column> known = new HashMap<>();
        for (ColumnRef column : columns) {
            int id = table.at(column.path()).id();
            Type type = fields.stored(id).type();
            // Writers count the NULLs of a nested field with or without those of its parents.
            Long nulls = column.path().size() == 1 ? metric(file.nullValueCounts(), id) : null;
            Bounds bounds = nulls != null && nulls == file.recordCount()
                    ? Bounds.ONLY_NULLS
                    : Bounds.stored(
                            column.type(),
                            StoredValues.bound(type, metric(file.lowerBounds(), id), column.type()),
                            StoredValues.bound(type, metric(file.upperBounds(), id), column.type()),
                            nulls == null || nulls != 0);
            if (type.typeId() == Type.TypeID.UUID) {
                // Iceberg's Java writers have compared these as signed numbers.
                bounds = new Bounds(null, null, bounds.mayHoldValue(), bounds.mayHoldNull(), false);
            }
            boolean noNan = Long.valueOf(0).equals(metric(file.nanValueCounts(), id));
            known.put(column, new Zone.Column(noNan ? bounds.withoutNan() : bounds, nulls == null ? -1 : nulls));
        }
        return new Zone(file.recordCount(), known);
    }

    private static <T> @Nullable T metric(@Nullable Map<Integer, T> metrics, int id) {
        return metrics == null ? null : metrics.get(id);
    }

    private FileTask task(FileScanTask task) {
        DataFile file = task.file();
        checkReadable(file);
        List<FileTask.PartitionValue> values = new ArrayList<>();
        List<PartitionField> partitionFields = task.spec().fields();
        for (int i = 0; i < partitionFields.size(); i++) {
            if (partitionFields.get(i).transform().isIdentity()) {
                Type type = task.spec().partitionType().fields().get(i).type();
                values.add(new FileTask.PartitionValue(
                        partitionFields.get(i).sourceId(),
                        StoredValues.encode(
                                type, file.partition().get(i, type.typeId().javaClass()))));
            }
        }
        return new FileTask(
                file.location(),
                file.fileSizeInBytes(),
                file.recordCount(),
                file.splitOffsets() == null ? List.of() : List.copyOf(file.splitOffsets()),
                values,
                task.deletes().stream().map(DeleteSource::of).toList());
    }

    private long total(String property) {
        Map<String, String> summary =
                snapshotId == null ? null : stored().snapshot(snapshotId).summary();
        return summary == null ? 0 : Long.parseLong(summary.getOrDefault(property, "0"));
    }

    private Table stored() {
        if (loaded == null) {
            loaded = location.load();
        }
        return loaded;
    }
}
