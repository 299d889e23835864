package io.flinklake.parquet.convert;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Divides longs, rounding down, and then multiplies them. It refuses a result outside {@code min..max}. */
record Rescale(long divisor, long factor, long min, long max, LogicalType type) implements Conversion {
    static Conversion of(long divisor, long factor, LogicalType type) {
        return divisor == 1 && factor == 1
                ? IDENTITY
                : new Rescale(divisor, factor, Long.MIN_VALUE, Long.MAX_VALUE, type);
    }

    static long powerOfTen(int exponent) {
        return BigInteger.TEN.pow(exponent).longValueExact();
    }

    @Override
    public LeafVector apply(LeafVector stored) {
        long[] values = ((LongVector) stored).values();
        int size = stored.size();
        if (divisor == 1000) {
            // Special-case the usual divisor: the JIT compiles division by a constant to a multiplication.
            for (int i = 0; i < size; i++) {
                values[i] = Math.floorDiv(values[i], 1000L);
            }
        } else if (divisor != 1) {
            for (int i = 0; i < size; i++) {
                values[i] = Math.floorDiv(values[i], divisor);
            }
        }
        long least = min / factor;
        long greatest = max / factor;
        for (int i = 0; i < size; i++) {
            if (values[i] < least || values[i] > greatest) {
                BigDecimal value = BigDecimal.valueOf(values[i], SortableValues.scale(type))
                        .multiply(BigDecimal.valueOf(factor));
                throw ValueException.outOfRange(value, type);
            }
            values[i] *= factor;
        }
        return stored;
    }

    @Override
    public @Nullable SortableValue invert(SortableValue key) {
        return divisor == 1 ? SortableValue.of(key.asLong() / factor) : null;
    }
}
