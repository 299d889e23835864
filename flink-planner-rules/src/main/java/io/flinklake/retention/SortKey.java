package io.flinklake.retention;

import static java.util.Objects.requireNonNull;

import io.flinklake.value.SortableValues;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.ToLongFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** One column of an order. */
public record SortKey(int field, boolean ascending, boolean nullsLast) implements Serializable {
    /** Whether rows can be ordered by a column of this type. */
    public static boolean supports(LogicalType type) {
        return values(0, type) != null;
    }

    /** The opposite order. */
    public SortKey reversed() {
        return new SortKey(field, !ascending, !nullsLast);
    }

    Comparator<RowData> comparator(RowType type) {
        Comparator<RowData> values = requireNonNull(values(field, type.getTypeAt(field)));
        return (a, b) -> {
            if (a.isNullAt(field) || b.isNullAt(field)) {
                return Boolean.compare(a.isNullAt(field), b.isNullAt(field)) * (nullsLast ? 1 : -1);
            }
            return ascending ? values.compare(a, b) : values.compare(b, a);
        };
    }

    /** Maps rows to numbers, such that a row with a lower number sorts first. Rows with equal numbers must be compared. */
    ToLongFunction<RowData> prefix(RowType type) {
        LogicalType column = type.getTypeAt(field);
        ToLongFunction<RowData> value =
                switch (column.getTypeRoot()) {
                    case INTEGER, DATE -> row -> row.getInt(field);
                    case BIGINT -> row -> row.getLong(field);
                    case DOUBLE -> row -> SortableValues.ofDouble(row.getDouble(field) + 0d);

                    case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                        int precision = LogicalTypeChecks.getPrecision(column);
                        yield row -> row.getTimestamp(field, precision).getMillisecond();
                    }
                    case CHAR, VARCHAR -> row -> firstBytes((BinaryStringData) row.getString(field));
                    default -> row -> 1;
                };
        long ofNull = nullsLast ? Long.MAX_VALUE : Long.MIN_VALUE;
        return row -> row.isNullAt(field) ? ofNull : ascending ? value.applyAsLong(row) : ~value.applyAsLong(row);
    }

    private static long firstBytes(BinaryStringData text) {
        long bits = 0;
        for (int i = 0; i < Long.BYTES; i++) {
            bits = (bits << Byte.SIZE) | (i < text.getSizeInBytes() ? Byte.toUnsignedInt(text.byteAt(i)) : 0);
        }
        return bits ^ Long.MIN_VALUE;
    }

    String layout() {
        return field + (ascending ? "<" : ">") + (nullsLast ? "$" : "^");
    }

    /**
     * Returns a comparator for a column, or null for an unsupported type. Flink's generated comparators treat NaN as
     * equal to everything, so a binary search would not find a row again.
     */
    private static @Nullable Comparator<RowData> values(int field, LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> (a, b) -> Boolean.compare(a.getBoolean(field), b.getBoolean(field));
            case TINYINT -> (a, b) -> Byte.compare(a.getByte(field), b.getByte(field));
            case SMALLINT -> (a, b) -> Short.compare(a.getShort(field), b.getShort(field));
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE, INTERVAL_YEAR_MONTH ->
                (a, b) -> Integer.compare(a.getInt(field), b.getInt(field));
            case BIGINT, INTERVAL_DAY_TIME -> (a, b) -> Long.compare(a.getLong(field), b.getLong(field));
            // Adding zero turns -0.0 into 0.0, so that the two compare as equal.
            case FLOAT -> (a, b) -> Float.compare(a.getFloat(field) + 0f, b.getFloat(field) + 0f);
            case DOUBLE -> (a, b) -> Double.compare(a.getDouble(field) + 0d, b.getDouble(field) + 0d);
            case CHAR, VARCHAR -> (a, b) -> a.getString(field).compareTo(b.getString(field));
            case BINARY, VARBINARY -> (a, b) -> Arrays.compareUnsigned(a.getBinary(field), b.getBinary(field));
            case DECIMAL -> {
                int precision = LogicalTypeChecks.getPrecision(type);
                int scale = LogicalTypeChecks.getScale(type);
                yield Comparator.comparing(row -> row.getDecimal(field, precision, scale));
            }
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                int precision = LogicalTypeChecks.getPrecision(type);
                yield Comparator.comparing(row -> row.getTimestamp(field, precision));
            }
            default -> null;
        };
    }
}
