package io.flinklake.maintenance.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.schema.FlinkTypes;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;

/** Converts a {@link SortableValue} to the Java value that Iceberg uses in bounds and partitions. */
final class IcebergValues {
    private IcebergValues() {}

    /**
     * Converts one value.
     *
     * @param key a value of the Flink type that {@link FlinkTypes#exact} gives for {@code type}
     */
    static Object of(Type type, SortableValue key) {
        return switch (type.typeId()) {
            case BOOLEAN -> key.asLong() != 0;
            case INTEGER, DATE -> Math.toIntExact(key.asLong());
            case LONG, TIME, TIMESTAMP -> key.asLong();
            case TIMESTAMP_NANO ->
                SortableValues.toUnits(FlinkTypes.exact(type).orElseThrow(), key)
                        .longValueExact();
            case FLOAT -> SortableValues.toFloat(key.asLong());
            case DOUBLE -> SortableValues.toDouble(key.asLong());
            case DECIMAL ->
                new BigDecimal(
                        SortableValues.toUnits(FlinkTypes.exact(type).orElseThrow(), key),
                        ((Types.DecimalType) type).scale());
            case STRING -> new String(key.asBytes(), UTF_8);
            case UUID -> UUIDUtil.convert(key.asBytes());
            default -> ByteBuffer.wrap(key.asBytes());
        };
    }
}
