package io.flinklake.store.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.predicate.Key;
import io.flinklake.predicate.Keys;
import io.flinklake.store.FlinkTypes;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;

/** Turns keys into the values that Iceberg keeps in bounds and partitions. */
final class IcebergValues {
    private IcebergValues() {}

    /** @param key of the type that {@link FlinkTypes#exact} gives */
    static Object of(Type type, Key key) {
        return switch (type.typeId()) {
            case BOOLEAN -> key.asLong() != 0;
            case INTEGER, DATE -> Math.toIntExact(key.asLong());
            case LONG, TIME, TIMESTAMP -> key.asLong();
            case TIMESTAMP_NANO ->
                Keys.toUnits(FlinkTypes.exact(type).orElseThrow(), key).longValueExact();
            case FLOAT -> Keys.toFloat(key.asLong());
            case DOUBLE -> Keys.toDouble(key.asLong());
            case DECIMAL ->
                new BigDecimal(
                        Keys.toUnits(FlinkTypes.exact(type).orElseThrow(), key), ((Types.DecimalType) type).scale());
            case STRING -> new String(key.asBytes(), UTF_8);
            case UUID -> UUIDUtil.convert(key.asBytes());
            default -> ByteBuffer.wrap(key.asBytes());
        };
    }
}
