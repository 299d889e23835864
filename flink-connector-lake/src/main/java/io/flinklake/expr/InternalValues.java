package io.flinklake.expr;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Converts values from the form in which Flink's generated code holds them. */
public final class InternalValues {
    private InternalValues() {}

    /** The sortable value, or null for NULL. */
    public static @Nullable SortableValue toSortableValue(@Nullable Object value, LogicalType type) {
        if (value == null) {
            return null;
        }
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> SortableValue.of((Boolean) value ? 1 : 0);
            case CHAR, VARCHAR -> SortableValue.of(((StringData) value).toBytes());
            case BINARY, VARBINARY -> SortableValue.of((byte[]) value);
            case FLOAT -> SortableValue.of(SortableValues.ofFloat(((Number) value).floatValue()));
            case DOUBLE -> SortableValue.of(SortableValues.ofDouble(((Number) value).doubleValue()));
            case DECIMAL -> Decimals.toSortableValue(((DecimalData) value).toBigDecimal(), type);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp((TimestampData) value, type);
            default -> SortableValue.of(((Number) value).longValue());
        };
    }

    private static SortableValue timestamp(TimestampData time, LogicalType type) {
        if (SortableValues.areBytes(type)) {
            byte[] key = new byte[SortableValues.NANO_TIMESTAMP_BYTES];
            SortableValues.putNanoTimestamp(time.getMillisecond(), time.getNanoOfMillisecond(), key, 0);
            return SortableValue.of(key);
        }
        return SortableValue.of(
                SortableValues.scale(type) == 3
                        ? time.getMillisecond()
                        : Math.addExact(
                                Math.multiplyExact(time.getMillisecond(), 1000), time.getNanoOfMillisecond() / 1000));
    }
}
