package io.flinklake.expr;

import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.Arrays;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Casts between numeric types, which follow Java's casts as Flink's do. */
public final class NumericCasts {
    private NumericCasts() {}

    /** Whether there is a kernel for the cast. Flink casts to a decimal through a number's text, and from one by rounding. */
    public static boolean supports(LogicalType from, LogicalType to) {
        return from.is(LogicalTypeFamily.NUMERIC)
                && to.is(LogicalTypeFamily.NUMERIC)
                && !(from.is(LogicalTypeFamily.APPROXIMATE_NUMERIC) && to.is(LogicalTypeRoot.DECIMAL))
                && !(from.is(LogicalTypeRoot.DECIMAL) && to.is(LogicalTypeFamily.INTEGER_NUMERIC));
    }

    static LeafVector cast(LeafVector values, LogicalType from, LogicalType to) {
        if (to.is(LogicalTypeRoot.DECIMAL)) {
            return Decimals.cast(values, from, to);
        }
        long[] out = new long[values.size()];
        if (from.is(LogicalTypeFamily.INTEGER_NUMERIC) && to.is(LogicalTypeRoot.FLOAT)) {
            // Going through a double would round twice.
            Arrays.setAll(out, i -> SortableValues.ofFloat((float) ((LongVector) values).getLong(i)));
        } else if (to.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            fromDoubles(toDoubles(values, from), to, out);
        } else if (from.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            double[] numbers = toDoubles(values, from);
            boolean isLong = to.is(LogicalTypeRoot.BIGINT);
            for (int i = 0; i < out.length; i++) {
                out[i] = isLong ? (long) numbers[i] : (int) numbers[i];
            }
            wrap(out, to);
        } else {
            System.arraycopy(((LongVector) values).values(), 0, out, 0, out.length);
            wrap(out, to);
        }
        return new LongVector(out, out.length, values.nullFlags());
    }

    /** Numbers of any type as doubles, in a new array. */
    public static double[] toDoubles(LeafVector vector, LogicalType type) {
        double[] out = new double[vector.size()];
        if (SortableValues.areBytes(type)) {
            Arrays.setAll(
                    out,
                    i -> vector.isNullAt(i)
                            ? 0
                            : Decimals.toBigDecimal(vector, i, type).doubleValue());
            return out;
        }
        long[] keys = ((LongVector) vector).values();
        switch (type.getTypeRoot()) {
            case DOUBLE -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = SortableValues.toDouble(keys[i]);
                }
            }
            case FLOAT -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = SortableValues.toFloat(keys[i]);
                }
            }
            case DECIMAL -> {
                double unit = (double) Decimals.powerOfTen(SortableValues.scale(type));
                for (int i = 0; i < out.length; i++) {
                    out[i] = (double) keys[i] / unit;
                }
            }
            default -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = (double) keys[i];
                }
            }
        }
        return out;
    }

    /** Fills {@code out} with the sortable form of the numbers as a FLOAT or DOUBLE. */
    public static void fromDoubles(double[] numbers, LogicalType type, long[] out) {
        if (type.is(LogicalTypeRoot.FLOAT)) {
            for (int i = 0; i < out.length; i++) {
                out[i] = SortableValues.ofFloat((float) numbers[i]);
            }
        } else {
            for (int i = 0; i < out.length; i++) {
                out[i] = SortableValues.ofDouble(numbers[i]);
            }
        }
    }

    /** Cuts longs to the width of an integer type. */
    public static void wrap(long[] values, LogicalType type) {
        int unused = Long.SIZE - bits(type);
        for (int i = 0; unused > 0 && i < values.length; i++) {
            values[i] = (values[i] << unused) >> unused;
        }
    }

    /** The width of an integer type. */
    public static int bits(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case TINYINT -> Byte.SIZE;
            case SMALLINT -> Short.SIZE;
            case INTEGER -> Integer.SIZE;
            default -> Long.SIZE;
        };
    }
}
