package io.flinklake.source.lookup;

import java.util.Objects;
import org.apache.flink.table.connector.source.abilities.SupportsLookupCustomShuffle;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the key of a lookup. It depends on the values and not on their types: a constant in the join's condition may
 * have another numeric type than its column, and Flink tells a partitioner no types at all.
 */
public final class LookupHash implements SupportsLookupCustomShuffle.InputDataPartitioner {
    private static final long serialVersionUID = 1L;

    /** Below this, a double holds every whole number. */
    private static final double EXACT_DOUBLES = 0x1p53;

    @Override
    public int partition(RowData key, int subtasks) {
        return subtask(of((GenericRowData) key), subtasks);
    }

    static int of(GenericRowData key) {
        long hash = 0;
        for (int i = 0; i < key.getArity(); i++) {
            hash = add(hash, key.getField(i));
        }
        return finish(hash);
    }

    static long add(long hash, @Nullable Object value) {
        long mixed = (hash + bits(value)) * 0x9E3779B97F4A7C15L;
        return mixed ^ (mixed >>> Integer.SIZE);
    }

    static int finish(long hash) {
        return MathUtils.longToIntWithBitMixing(hash);
    }

    static int subtask(int hash, int subtasks) {
        return MathUtils.murmurHash(hash) % subtasks;
    }

    /**
     * Whether a value hashes like all values of a column that equal it. That fails only if a large floating-point number
     * is compared with exact ones, as it equals many of them.
     */
    static boolean isReliable(Object value, LogicalType column) {
        return isFloating(value) == column.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
                || Math.abs(LookupKey.asDouble(value)) < EXACT_DOUBLES;
    }

    private static long bits(@Nullable Object value) {
        if (value instanceof DecimalData decimal) {
            if (decimal.scale() == 0 && decimal.isCompact()) {
                return decimal.toUnscaledLong();
            }
            double real = LookupKey.asDouble(decimal);
            return Math.abs(real) < EXACT_DOUBLES
                    ? bits(real)
                    : decimal.toBigDecimal().longValue();
        } else if (value instanceof Number number) {
            return isFloating(number) ? bits(number.doubleValue()) : number.longValue();
        } else if (value instanceof TimestampData time) {
            return time.getMillisecond() * 1_000_000 + time.getNanoOfMillisecond();
        }
        // Flink's strings hash their UTF-8 bytes, wherever those lie.
        return value instanceof byte[] bytes ? BinaryStringData.fromBytes(bytes).hashCode() : Objects.hashCode(value);
    }

    private static long bits(double real) {
        return real == Math.rint(real) && Math.abs(real) < EXACT_DOUBLES ? (long) real : Double.doubleToLongBits(real);
    }

    private static boolean isFloating(Object value) {
        return value instanceof Float || value instanceof Double;
    }
}
