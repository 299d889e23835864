package io.flinklake.scan.folder;

import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.schema.FlinkTypes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.NullType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeMerging;
import org.apache.flink.table.types.utils.DataTypeUtils;

/** The columns of some Parquet files: all that any of them has, each nullable and of a type that reads every file. */
public final class InferredColumns {
    private RowType columns = RowType.of();
    private final Map<String, Set<String>> partitions = new LinkedHashMap<>();

    /** Adds the columns of a file. */
    public void add(ParquetFile file) {
        try {
            columns = (RowType) common(columns, row(file.footer().schema()), "");
        } catch (IllegalArgumentException e) {
            throw new ValidationException(
                    "Cannot take the columns from Parquet file %s: %s. Declare the columns in the DDL."
                            .formatted(file.name(), e.getMessage()),
                    e);
        }
    }

    /** Adds the columns that the folders of a path name. */
    public void addPartitions(String path) {
        HivePartitions.namedBy(path)
                .forEach((name, value) ->
                        partitions.computeIfAbsent(name, any -> new HashSet<>()).add(value));
    }

    public RowType toRowType() {
        List<RowType.RowField> fields = new ArrayList<>(((RowType) withoutUnknown(columns)).getFields());
        partitions.forEach((name, values) -> {
            if (fields.stream().noneMatch(field -> field.getName().equalsIgnoreCase(name))) {
                fields.add(new RowType.RowField(
                        name, FlinkTypes.of(HivePartitions.inferType(values)).orElseThrow()));
            }
        });
        return new RowType(fields);
    }

    private static RowType row(SchemaNode group) {
        return new RowType(group.children().stream()
                .map(child ->
                        new RowType.RowField(child.name(), child.repeated() ? new ArrayType(type(child)) : type(child)))
                .toList());
    }

    private static LogicalType type(SchemaNode node) {
        if (node.isLeaf()) {
            return node.kind() == Annotation.Kind.NULL
                    ? new NullType()
                    : leaf(node).getLogicalType();
        } else if (node.kind() == Annotation.Kind.NONE) {
            return row(node);
        }
        SchemaNode entry = node.children().size() == 1 && node.children().get(0).repeated()
                ? node.children().get(0)
                : null;
        if (entry != null && node.kind() == Annotation.Kind.LIST) {
            return new ArrayType(
                    entry.isElementOf(node) ? type(entry) : row(entry).getTypeAt(0));
        } else if (entry != null
                && node.kind() == Annotation.Kind.MAP
                && entry.children().size() == 2) {
            RowType pair = row(entry);
            return new MapType(pair.getTypeAt(0), pair.getTypeAt(1));
        }
        throw unsupported(node);
    }

    private static DataType leaf(SchemaNode leaf) {
        Annotation meaning = leaf.annotation();
        return switch (meaning.kind()) {
            case STRING, UUID -> DataTypes.STRING();
            case DECIMAL -> {
                if (meaning.precision() > DecimalType.MAX_PRECISION) {
                    throw unsupported(leaf);
                }
                yield DataTypes.DECIMAL(meaning.precision(), meaning.scale());
            }
            case DATE -> DataTypes.DATE();
            case TIME -> DataTypes.TIME(3);
            case TIMESTAMP ->
                meaning.instant() ? DataTypes.TIMESTAMP_LTZ(meaning.scale()) : DataTypes.TIMESTAMP(meaning.scale());
            case UNSIGNED -> leaf.type() == PhysicalType.INT64 ? DataTypes.DECIMAL(20, 0) : DataTypes.BIGINT();
            case FLOAT16 -> DataTypes.FLOAT();
            case INTERVAL -> throw unsupported(leaf);
            default ->
                switch (leaf.type()) {
                    case BOOLEAN -> DataTypes.BOOLEAN();
                    case INT32 -> DataTypes.INT();
                    case INT64 -> DataTypes.BIGINT();
                    case INT96 -> DataTypes.TIMESTAMP(9);
                    case FLOAT -> DataTypes.FLOAT();
                    case DOUBLE -> DataTypes.DOUBLE();
                    case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> DataTypes.BYTES();
                };
        };
    }

    private static LogicalType common(LogicalType one, LogicalType other, String path) {
        if (one.equals(other) || other.is(LogicalTypeRoot.NULL)) {
            return one;
        } else if (one.is(LogicalTypeRoot.NULL)) {
            return other;
        } else if (one instanceof RowType known && other instanceof RowType next) {
            List<RowType.RowField> fields = new ArrayList<>(known.getFields());
            for (RowType.RowField field : next.getFields()) {
                int index = indexOf(field.getName(), known, next);
                if (index < 0) {
                    fields.add(field);
                } else {
                    String name = fields.get(index).getName();
                    fields.set(
                            index,
                            new RowType.RowField(
                                    name,
                                    common(
                                            known.getTypeAt(index),
                                            field.getType(),
                                            path.isEmpty() ? name : path + "." + name)));
                }
            }
            return new RowType(fields);
        } else if (one instanceof ArrayType known && other instanceof ArrayType next) {
            return new ArrayType(common(known.getElementType(), next.getElementType(), path));
        } else if (one instanceof MapType known && other instanceof MapType next) {
            return new MapType(
                    common(known.getKeyType(), next.getKeyType(), path),
                    common(known.getValueType(), next.getValueType(), path));
        }
        return LogicalTypeMerging.findCommonType(List.of(one, other))
                .map(type -> type.is(LogicalTypeRoot.FLOAT) ? new DoubleType() : type)
                .orElseThrow(() -> new IllegalArgumentException(
                        "column `%s` is %s, but %s in another file".formatted(path, other, one)));
    }

    /** Letter case counts only where one file has names that differ in nothing else. */
    private static int indexOf(String name, RowType known, RowType next) {
        List<String> names = known.getFieldNames();
        return names.contains(name)
                ? names.indexOf(name)
                : IntStream.range(0, names.size())
                        .filter(i -> names.get(i).equalsIgnoreCase(name) && next.getFieldIndex(names.get(i)) < 0)
                        .findFirst()
                        .orElse(-1);
    }

    /** A column that is NULL in every file may have any type. */
    private static LogicalType withoutUnknown(LogicalType type) {
        return DataTypeUtils.transform(
                        DataTypes.of(type),
                        leaf -> leaf.getLogicalType().is(LogicalTypeRoot.NULL) ? DataTypes.STRING() : leaf)
                .getLogicalType();
    }

    private static IllegalArgumentException unsupported(SchemaNode node) {
        return new IllegalArgumentException(
                "no SQL type holds every value of `%s`, which is stored as %s".formatted(node.name(), node.describe()));
    }
}
