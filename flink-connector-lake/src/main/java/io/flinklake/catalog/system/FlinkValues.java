package io.flinklake.catalog.system;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/** Turns the values of Iceberg's metadata tables into Flink's. */
final class FlinkValues {
    private FlinkValues() {}

    /** Converts a row. Fields are matched by name, because the table may have gained some since planning. */
    static RowData row(StructLike row, Types.StructType stored, RowType wanted) {
        GenericRowData result = new GenericRowData(wanted.getFieldCount());
        for (int i = 0; i < stored.fields().size(); i++) {
            Types.NestedField field = stored.fields().get(i);
            int index = wanted.getFieldIndex(field.name());
            if (index >= 0) {
                result.setField(index, value(row.get(i, Object.class), field.type(), wanted.getTypeAt(index)));
            }
        }
        return result;
    }

    private static @Nullable Object value(@Nullable Object value, Type type, LogicalType wanted) {
        if (value == null) {
            return null;
        }
        return switch (type.typeId()) {
            case STRING -> StringData.fromString(value.toString());
            // A file written before its column was promoted still has the narrower type.
            case LONG -> (Object) ((Number) value).longValue();
            case DOUBLE -> (Object) ((Number) value).doubleValue();
            case DECIMAL ->
                DecimalData.fromBigDecimal(
                        (BigDecimal) value, ((Types.DecimalType) type).precision(), ((Types.DecimalType) type).scale());
            case TIME -> (Object) (int) TimeUnit.MICROSECONDS.toMillis((Long) value);
            case TIMESTAMP ->
                TimestampData.fromInstant(
                        DateTimeUtil.timestamptzFromMicros((Long) value).toInstant());
            case TIMESTAMP_NANO -> TimestampData.fromInstant(Instant.EPOCH.plusNanos((Long) value));
            case UUID, FIXED, BINARY -> bytes(value);
            case STRUCT -> row((StructLike) value, type.asStructType(), (RowType) wanted);
            case LIST ->
                new GenericArrayData(((List<?>) value)
                        .stream()
                                .map(element -> value(
                                        element,
                                        type.asListType().elementType(),
                                        wanted.getChildren().get(0)))
                                .toArray());
            case MAP -> map((Map<?, ?>) value, type.asMapType(), wanted.getChildren());
            default -> value;
        };
    }

    private static Object bytes(Object value) {
        if (value instanceof UUID uuid) {
            return UUIDUtil.convert(uuid);
        }
        return value instanceof ByteBuffer buffer
                ? ByteBuffers.toByteArray(buffer).clone()
                : value;
    }

    private static GenericMapData map(Map<?, ?> map, Types.MapType type, List<LogicalType> wanted) {
        Map<Object, Object> entries = new HashMap<>();
        map.forEach((key, value) ->
                entries.put(value(key, type.keyType(), wanted.get(0)), value(value, type.valueType(), wanted.get(1))));
        return new GenericMapData(entries);
    }
}
