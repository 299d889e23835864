package io.flinklake.maintenance.adopt;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.FileScan;
import io.flinklake.scan.folder.HivePartitions;
import io.flinklake.schema.FlinkTypes;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LeafVector;
import java.time.DateTimeException;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Finds the one partition that a file belongs to: from its own values where it stores them, else from its folders. */
final class FilePartition {
    private final PartitionSpec spec;
    private final FileBinding fit;

    private final Map<String, String> below;
    private final Map<String, String> all;

    /**
     * Prepares to find the partition of one file.
     *
     * @param below the {@code column=value} folders beneath the imported path. The import must preserve each of their
     *     values
     * @param all those folders and the ones above them. A folder above only supplies the value of a column that the
     *     file lacks
     */
    FilePartition(PartitionSpec spec, FileBinding fit, Map<String, String> below, Map<String, String> all) {
        this.spec = spec;
        this.fit = fit;

        this.below = below;
        this.all = all;
    }

    PartitionData find() {
        below.keySet().forEach(this::checkKept);
        PartitionData partition = new PartitionData(spec.partitionType());
        for (int i = 0; i < spec.fields().size(); i++) {
            PartitionField field = spec.fields().get(i);
            partition.set(i, field.transform().isVoid() ? null : valueOf(field));
        }
        return partition;
    }

    private void checkKept(String folder) {
        NestedField column = spec.schema().columns().stream()
                .filter(each -> each.name().equalsIgnoreCase(folder))
                .findFirst()
                .orElse(null);
        if (column == null
                && spec.fields().stream().anyMatch(field -> field.name().equalsIgnoreCase(folder))) {
            return;
        }
        FileBinding.Leaf stored = column == null ? null : fit.leaf(column.fieldId());
        if (column != null && stored != null) {
            if (!Objects.equals(
                    single(stored, org.apache.iceberg.transforms.Transforms.identity()),
                    parse(column, requireNonNull(below.get(folder))))) {
                throw new IncompatibleFileException(
                        "its column `%s` does not have the value that its folder names. Move it to the right folder."
                                .formatted(column.name()));
            }
        } else if (column == null
                || spec.getFieldsBySourceId(column.fieldId()).stream()
                        .noneMatch(field -> field.transform().isIdentity())) {
            throw new IncompatibleFileException(
                    "only its folder gives `%s`, and the table is not partitioned by that. Partition the table by it, or copy the rows with INSERT."
                            .formatted(folder));
        }
    }

    private @Nullable Object valueOf(PartitionField field) {
        FileBinding.Leaf stored = fit.leaf(field.sourceId());
        if (stored != null) {
            return single(stored, field.transform());
        }
        NestedField column = spec.schema().findField(field.sourceId());
        String name = spec.schema().findColumnName(field.sourceId());
        boolean isConstant = spec.identitySourceIds().contains(field.sourceId());
        Object value = column.initialDefault();
        for (Map.Entry<String, String> folder : all.entrySet()) {
            if (isConstant && folder.getKey().equalsIgnoreCase(name)) {
                value = parse(column, folder.getValue());
            }
        }
        if (value == null && column.isRequired()) {
            throw new IncompatibleFileException(
                    "neither it nor its folder gives the required column `%s` a value. Make the column nullable, or move the file."
                            .formatted(name));
        }
        return bind(field.transform(), column.type()).apply(value);
    }

    /**
     * Returns the one partition value that the transform gives for all rows, and refuses a file that has several. It
     * reads the column instead of trusting its bounds, because overwrites and deletes rely on the partition value.
     */
    private @Nullable Object single(FileBinding.Leaf leaf, Transform<?, ?> transform) {
        Type type = leaf.field().type();
        Function<Object, Object> partition = bind(transform, type);

        Set<Object> found = new HashSet<>();
        try (FileScan scan = fit.scan(leaf.column())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                LeafVector values = (LeafVector) batch.columns().get(0);
                for (int row = 0; row < batch.size(); row++) {
                    found.add(
                            values.isNullAt(row)
                                    ? null
                                    : partition.apply(
                                            IcebergValues.of(type, requireNonNull(values.sortableValue(row)))));
                }
                if (found.size() > 1) {
                    throw new IncompatibleFileException(
                            "its rows lie in several partitions by `%s`. Copy them with INSERT instead."
                                    .formatted(leaf.stored().path()));
                }
            }
        }
        return found.iterator().next();
    }

    private static @Nullable Object parse(NestedField column, String text) {
        try {
            SortableValue key = HivePartitions.parse(
                    text, FlinkTypes.exact(column.type()).orElseThrow(IllegalArgumentException::new));
            boolean hasText =
                    column.type().typeId() != Type.TypeID.UUID && column.type().typeId() != Type.TypeID.FIXED;
            if (key != null && !hasText) {
                throw new IllegalArgumentException("a folder's name cannot hold this type");
            }
            return key == null ? null : IcebergValues.of(column.type(), key);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
            throw new IncompatibleFileException(
                    "its folder gives `%s` the value '%s', which is no %s. Rename the folder, or change the column's type."
                            .formatted(column.name(), text, column.type()));
        }
    }

    @SuppressWarnings("unchecked")
    private static Function<Object, Object> bind(Transform<?, ?> transform, Type type) {
        return (Function<Object, Object>) transform.bind(type);
    }
}
