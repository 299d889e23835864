package io.flinklake.scan.file;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.column.Field;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.MatchResult;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Reads what a manifest says of a data file. */
public final class IcebergFiles {
    private IcebergFiles() {}

    public static FileTask task(FileScanTask task) {
        DataFile file = task.file();
        checkReadable(file);
        return new FileTask(
                file.location(),
                file.fileSizeInBytes(),
                file.recordCount(),
                file.splitOffsets() == null ? List.of() : List.copyOf(file.splitOffsets()),
                partitionValues(task),
                task.deletes().stream().map(DeleteSource::of).toList(),
                MatchResult.MIGHT_MATCH);
    }

    /** The entry of a file that has no deletes yet. */
    public static FileScanTask entry(DataFile file, PartitionSpec spec) {
        return new FileEntry(file, spec, List.of());
    }

    static void checkReadable(ContentFile<?> file) {
        if (file.format() != FileFormat.PARQUET || file.keyMetadata() != null) {
            throw new ValidationException("Cannot read " + file.location() + ": it is "
                    + (file.keyMetadata() != null ? "encrypted" : "in format " + file.format())
                    + ", and only plain Parquet is supported. Rewrite it with the engine that wrote it.");
        }
    }

    public static ZoneMap zoneMap(FileScanTask task, List<ColumnRef> columns, Field table, IcebergFields fields) {
        Map<ColumnRef, ZoneMap.Column> known = new HashMap<>();
        List<FileTask.PartitionValue> partition = partitionValues(task);
        for (ColumnRef column : columns) {
            int id = table.at(column.path()).id();
            Type type = fields.stored(id).type();
            // Prefer the partition value: it is exact, whereas the bounds of a long string are truncated.
            SortableValue constant = partition.stream()
                    .filter(value -> value.fieldId() == id && value.stored() != null)
                    .findFirst()
                    .map(value -> StoredValues.bound(
                            type, ByteBuffer.wrap(requireNonNull(value.stored()).asBytes()), column.type()))
                    .orElse(null);
            known.put(
                    column,
                    constant != null && SortableValues.nan(column.type()) == null
                            ? ZoneMap.Column.constant(constant, task.file().recordCount())
                            : fromMetrics(task.file(), column, id, type, fields));
        }
        return new ZoneMap(task.file().recordCount(), known);
    }

    private static ZoneMap.Column fromMetrics(
            DataFile file, ColumnRef column, int id, Type type, IcebergFields fields) {
        // Ignore the null count of a nested field: writers disagree on whether it includes NULL parents.
        Long nulls = column.path().size() == 1 ? metric(file.nullValueCounts(), id) : null;
        if (nulls != null && nulls == file.recordCount()) {
            return ZoneMap.Column.constant(null, nulls);
        }
        // Iceberg's Java writers have compared UUIDs as signed numbers, so their bounds cannot be used.
        boolean ordered = type.typeId() != Type.TypeID.UUID && fields.trustsBounds(id);
        Bounds bounds = Bounds.stored(
                column.type(),
                ordered ? StoredValues.bound(type, metric(file.lowerBounds(), id), column.type()) : null,
                ordered ? StoredValues.bound(type, metric(file.upperBounds(), id), column.type()) : null,
                nulls == null || nulls != 0);
        boolean noNan = Long.valueOf(0).equals(metric(file.nanValueCounts(), id));
        return new ZoneMap.Column(noNan ? bounds.withoutNan() : bounds, nulls == null ? -1 : nulls);
    }

    private static <T> @Nullable T metric(@Nullable Map<Integer, T> metrics, int id) {
        return metrics == null ? null : metrics.get(id);
    }

    private static List<FileTask.PartitionValue> partitionValues(FileScanTask task) {
        List<FileTask.PartitionValue> values = new ArrayList<>();
        List<PartitionField> fields = task.spec().fields();
        for (int i = 0; i < fields.size(); i++) {
            Type type = task.spec().partitionType().fields().get(i).type();
            // The type is unknown if the column was dropped and no remaining schema or manifest records it.
            if (fields.get(i).transform().isIdentity() && type.typeId() != Type.TypeID.UNKNOWN) {
                Object value = task.file().partition().get(i, type.typeId().javaClass());
                values.add(new FileTask.PartitionValue(fields.get(i).sourceId(), StoredValues.encode(type, value)));
            }
        }
        return values;
    }

    /** A file's data sequence number; zero in format version 1, which has none. */
    public static long sequenceNumber(ContentFile<?> file) {
        return file.dataSequenceNumber() == null ? 0 : file.dataSequenceNumber();
    }

    /** Normalizes a partition value, so that it compares equal in any Java class and across type promotion. */
    public static @Nullable Object comparable(@Nullable Object value) {
        if (value instanceof Integer number) {
            return number.longValue();
        }
        if (value instanceof Float number) {
            return number.doubleValue();
        }
        if (value instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        }
        return value instanceof CharSequence ? value.toString() : value;
    }
}
