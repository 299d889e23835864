package io.flinklake.schema;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getLength;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getScale;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Maps a DDL's columns to the Iceberg types of a new table. */
public final class IcebergTypes {
    private static final int MICROS = 6;

    private final String table;
    private final int formatVersion;
    private int lastId;

    private IcebergTypes(String table, int formatVersion) {
        this.table = table;
        this.formatVersion = formatVersion;
    }

    /** Converts the columns, and assigns field ids as Iceberg does: a row's own fields first, then their children. */
    public static Types.StructType of(String table, RowType columns, int formatVersion) {
        return new IcebergTypes(table, formatVersion).struct("", columns);
    }

    private Types.StructType struct(String prefix, RowType row) {
        int id = lastId;
        lastId += row.getFieldCount();
        List<NestedField> fields = new ArrayList<>();
        for (RowType.RowField field : row.getFields()) {
            fields.add(NestedField.builder()
                    .withId(++id)
                    .withName(field.getName())
                    .isOptional(field.getType().isNullable())
                    .ofType(convert(prefix + field.getName(), field.getType()))
                    .withDoc(field.getDescription().orElse(null))
                    .build());
        }
        return Types.StructType.of(fields);
    }

    private Type convert(String column, LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> Types.BooleanType.get();
            case TINYINT, SMALLINT, INTEGER -> Types.IntegerType.get();
            case BIGINT -> Types.LongType.get();
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case DECIMAL -> Types.DecimalType.of(getPrecision(type), getScale(type));
            case CHAR, VARCHAR -> Types.StringType.get();
            case BINARY -> Types.FixedType.ofLength(getLength(type));
            case VARBINARY -> Types.BinaryType.get();
            case DATE -> Types.DateType.get();
            case TIME_WITHOUT_TIME_ZONE -> Types.TimeType.get();
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                needsNanos(column, type) ? Types.TimestampNanoType.withoutZone() : Types.TimestampType.withoutZone();
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                needsNanos(column, type) ? Types.TimestampNanoType.withZone() : Types.TimestampType.withZone();
            case ARRAY -> list(column, type.getChildren().get(0));
            case MAP, MULTISET -> map(column, SchemaBinder.parts(type));
            case ROW -> {
                if (type.getChildren().isEmpty()) {
                    throw refusal(column, type, "Parquet cannot hold a row without fields. Drop it.");
                }
                yield struct(column + ".", (RowType) type);
            }
            default -> throw refusal(column, type, "it has no stored form. Cast it to another type.");
        };
    }

    private Type list(String column, LogicalType element) {
        int id = ++lastId;
        Type stored = convert(column + ".element", element);
        return element.isNullable() ? Types.ListType.ofOptional(id, stored) : Types.ListType.ofRequired(id, stored);
    }

    private Type map(String column, List<LogicalType> parts) {
        int keyId = ++lastId;
        int valueId = ++lastId;
        Type key = convert(column + ".key", parts.get(0));
        Type value = convert(column + ".value", parts.get(1));
        return parts.get(1).isNullable()
                ? Types.MapType.ofOptional(keyId, valueId, key, value)
                : Types.MapType.ofRequired(keyId, valueId, key, value);
    }

    private boolean needsNanos(String column, LogicalType type) {
        boolean nanos = getPrecision(type) > MICROS;
        if (nanos && formatVersion < 3) {
            throw refusal(column, type, "nanoseconds need 'format-version' = '3'. Set that, or use precision 6.");
        }
        return nanos;
    }

    private ValidationException refusal(String column, LogicalType type, String reason) {
        return new ValidationException("Cannot create table %s with column '%s' of type %s: %s"
                .formatted(table, column, type.asSummaryString(), reason));
    }
}
