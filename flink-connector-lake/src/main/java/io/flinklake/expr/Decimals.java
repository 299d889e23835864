package io.flinklake.expr;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.ByteOrder;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Decimal arithmetic. It uses unscaled longs whenever all values of a batch allow it, whatever the type's precision,
 * and otherwise {@link BigDecimal}s. As in Flink, a result is rounded half up, and is NULL if it has too many digits.
 */
public final class Decimals {
    private static final int LONG_DIGITS = 18;
    private static final long[] POWERS =
            LongStream.iterate(1, power -> 10 * power).limit(LONG_DIGITS + 1).toArray();
    private static final MathContext DIVISION = new MathContext(DecimalType.MAX_PRECISION, RoundingMode.HALF_UP);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private Decimals() {}

    static long powerOfTen(int exponent) {
        return POWERS[exponent];
    }

    /** The vector in its type's sortable form: a wide decimal that is held in longs becomes bytes. */
    public static LeafVector sortable(LeafVector values, LogicalType type) {
        if (!(values instanceof LongVector longs) || !SortableValues.areBytes(type)) {
            return values;
        }
        BytesVector wide = BytesVector.ofWidth(SortableValues.WIDE_DECIMAL_BYTES, values.size());
        for (int i = 0; i < values.size(); i++) {
            LONGS.set(wide.data(), wide.start(i), (longs.getLong(i) >> (Long.SIZE - 1)) ^ Long.MIN_VALUE);
            LONGS.set(wide.data(), wide.start(i) + Long.BYTES, longs.getLong(i));
        }
        wide.addNullsOf(values);
        return wide;
    }

    /** The decimals as longs if they all fit, and otherwise as they are. */
    public static LeafVector narrow(LeafVector values) {
        if (!(values instanceof BytesVector wide)) {
            return values;
        }
        long[] out = new long[wide.size()];
        for (int i = 0; i < out.length; i++) {
            if (!wide.isNullAt(i)) {
                out[i] = (long) LONGS.get(wide.data(), wide.start(i) + Long.BYTES);
                if (((long) LONGS.get(wide.data(), wide.start(i)) ^ Long.MIN_VALUE) != out[i] >> (Long.SIZE - 1)) {
                    return values;
                }
            }
        }
        return new LongVector(out, out.length, wide.nullFlags());
    }

    /** An entry of a vector of decimals or integers. */
    public static BigDecimal toBigDecimal(LeafVector values, int i, LogicalType type) {
        return values instanceof BytesVector wide
                ? new BigDecimal(SortableValues.toWideDecimal(wide.data(), wide.start(i)), SortableValues.scale(type))
                : BigDecimal.valueOf(((LongVector) values).getLong(i), SortableValues.scale(type));
    }

    /** The sortable value of a number that is rounded to a decimal type, or null if it has too many digits. */
    public static @Nullable SortableValue toSortableValue(BigDecimal number, LogicalType type) {
        BigDecimal rounded = number.setScale(SortableValues.scale(type), RoundingMode.HALF_UP);
        return rounded.precision() > getPrecision(type) ? null : SortableValues.ofUnits(type, rounded.unscaledValue());
    }

    static LeafVector cast(LeafVector values, LogicalType from, LogicalType to) {
        long[] out = rescaled(values, from, SortableValues.scale(to));
        return out != null && fit(out, values.size(), to)
                ? new LongVector(out, values.size(), values.nullFlags())
                : rowByRow(values.size(), values.nullFlags(), to, i -> toBigDecimal(values, i, from));
    }

    static LeafVector compute(Expr.Call call, LeafVector left, LeafVector right, boolean @Nullable [] nulls) {
        long[] out = inLongs(call, left, right);
        if (out != null && fit(out, left.size(), call.type())) {
            return new LongVector(out, left.size(), nulls);
        }
        return rowByRow(left.size(), nulls, call.type(), i -> {
            BigDecimal a = toBigDecimal(left, i, call.operands().get(0).type());
            BigDecimal b = toBigDecimal(right, i, call.operands().get(1).type());
            return switch (call.op()) {
                case PLUS -> a.add(b);
                case MINUS -> a.subtract(b);
                case TIMES -> a.multiply(b);
                default -> a.divide(b, DIVISION);
            };
        });
    }

    /** The unscaled values at another scale, or null if one does not fit in a long. The array must not be changed. */
    static long @Nullable [] rescaled(LeafVector values, LogicalType type, int scale) {
        return narrow(values) instanceof LongVector longs
                ? shifted(longs.values(), values.size(), scale - SortableValues.scale(type))
                : null;
    }

    private static long @Nullable [] shifted(long[] in, int size, int digits) {
        if (digits == 0) {
            return in;
        }
        if (Math.abs(digits) > LONG_DIGITS || (digits > 0 && bits(in, size) + bits(POWERS[digits]) >= Long.SIZE - 1)) {
            return null;
        }
        long factor = POWERS[Math.abs(digits)];
        long[] out = new long[size];
        if (digits > 0) {
            for (int i = 0; i < size; i++) {
                out[i] = in[i] * factor;
            }
        } else {
            for (int i = 0; i < size; i++) {
                out[i] = in[i] / factor + 2 * (in[i] % factor) / factor;
            }
        }
        return out;
    }

    private static long @Nullable [] inLongs(Expr.Call call, LeafVector left, LeafVector right) {
        LogicalType leftType = call.operands().get(0).type();
        LogicalType rightType = call.operands().get(1).type();
        int leftScale = SortableValues.scale(leftType);
        int rightScale = SortableValues.scale(rightType);
        boolean multiplies = call.op() == Op.TIMES;
        if (!multiplies && call.op() != Op.PLUS && call.op() != Op.MINUS) {
            return null;
        }
        int scale = multiplies ? leftScale + rightScale : Math.max(leftScale, rightScale);
        long[] a = rescaled(left, leftType, multiplies ? leftScale : scale);
        long[] b = rescaled(right, rightType, multiplies ? rightScale : scale);
        int size = left.size();
        if (a == null
                || b == null
                || (multiplies ? bits(a, size) + bits(b, size) : Math.max(bits(a, size), bits(b, size)) + 1)
                        >= Long.SIZE - 1) {
            return null;
        }
        long[] out = new long[size];
        Arithmetic.integers(call.op(), a, b, null, out);
        return shifted(out, size, SortableValues.scale(call.type()) - scale);
    }

    /** A number of bits n for which no value's magnitude exceeds 2^n. */
    private static int bits(long[] values, int size) {
        long all = 0;
        for (int i = 0; i < size; i++) {
            all |= values[i] ^ (values[i] >> (Long.SIZE - 1));
        }
        return bits(all);
    }

    private static int bits(long magnitude) {
        return Long.SIZE - Long.numberOfLeadingZeros(magnitude);
    }

    private static boolean fit(long[] values, int size, LogicalType type) {
        if (getPrecision(type) > LONG_DIGITS) {
            return true;
        }
        long limit = POWERS[getPrecision(type)];
        boolean fits = true;
        for (int i = 0; i < size; i++) {
            fits &= values[i] < limit && values[i] > -limit;
        }
        return fits;
    }

    private static LeafVector rowByRow(
            int size, boolean @Nullable [] nulls, LogicalType type, IntFunction<BigDecimal> value) {
        LeafVector out = LeafVector.empty(type, size);
        for (int i = 0; i < size; i++) {
            out.append(nulls != null && nulls[i] ? null : toSortableValue(value.apply(i), type));
        }
        return out;
    }
}
