package io.flinklake.schema;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.apache.flink.table.types.inference.TypeTransformations;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BinaryType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.utils.DataTypeUtils;
import org.apache.flink.table.types.utils.TypeConversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Maps Iceberg types to the Flink types that hold their values. Only {@code time} loses precision. */
public final class FlinkTypes {
    private static final int UUID_BYTES = 16;

    private FlinkTypes() {}

    /** The Flink type of a field, with its nullability; empty if the field is, or contains, an unsupported type. */
    public static Optional<LogicalType> of(NestedField field) {
        return of(field.type()).map(type -> type.copy(field.isOptional()));
    }

    /** Like {@link #of(Type)}, but lossless: a time becomes BIGINT microseconds. It is nullable at every level. */
    public static Optional<LogicalType> exact(Type type) {
        if (type.isNestedType()) {
            return nested(type.asNestedType(), field -> exact(field.type()));
        }
        return type.typeId() == Type.TypeID.TIME ? Optional.of(new BigIntType()) : of(type);
    }

    /** The nullable Flink type; empty if the type is, or contains, an unsupported one. */
    public static Optional<LogicalType> of(Type type) {
        if (type.isNestedType()) {
            return nested(type.asNestedType(), FlinkTypes::of);
        }
        return Optional.ofNullable(
                switch (type.typeId()) {
                    case BOOLEAN -> new BooleanType();
                    case INTEGER -> new IntType();
                    case LONG -> new BigIntType();
                    case FLOAT -> new FloatType();
                    case DOUBLE -> new DoubleType();
                    case DECIMAL -> decimal((Types.DecimalType) type);
                    case DATE -> new DateType();
                    case TIME -> new TimeType(3);
                    case TIMESTAMP, TIMESTAMP_NANO -> timestamp(type);
                    // A column of type unknown is always NULL. Flink has no such type that a table could declare, so it
                    // reads as STRING.
                    case STRING, UNKNOWN -> new VarCharType(VarCharType.MAX_LENGTH);
                    case UUID -> new BinaryType(UUID_BYTES);
                    case FIXED -> new BinaryType(((Types.FixedType) type).length());
                    case BINARY -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
                    default -> null;
                });
    }

    /** The type with NULL allowed at every level. */
    public static LogicalType nullable(LogicalType type) {
        return DataTypeUtils.transform(TypeConversions.fromLogicalToDataType(type), TypeTransformations.toNullable())
                .getLogicalType();
    }

    private static LogicalType decimal(Types.DecimalType type) {
        return new DecimalType(type.precision(), type.scale());
    }

    private static LogicalType timestamp(Type type) {
        int precision = type.typeId() == Type.TypeID.TIMESTAMP ? 6 : 9;
        boolean instant =
                type.equals(Types.TimestampType.withZone()) || type.equals(Types.TimestampNanoType.withZone());
        return instant ? new LocalZonedTimestampType(precision) : new TimestampType(precision);
    }

    private static Optional<LogicalType> nested(
            Type.NestedType type, Function<NestedField, Optional<LogicalType>> convert) {
        List<RowType.RowField> fields = new ArrayList<>();
        for (NestedField field : type.fields()) {
            Optional<LogicalType> child = convert.apply(field);
            if (child.isEmpty()) {
                return Optional.empty();
            }
            fields.add(new RowType.RowField(field.name(), child.get(), field.doc()));
        }
        return Optional.of(
                switch (type.typeId()) {
                    case LIST -> new ArrayType(fields.get(0).getType());
                    case MAP ->
                        new MapType(fields.get(0).getType(), fields.get(1).getType());
                    default -> new RowType(fields);
                });
    }
}
