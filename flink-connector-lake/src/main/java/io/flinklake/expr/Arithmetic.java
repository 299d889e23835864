package io.flinklake.expr;

import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Arithmetic on integers, which wraps around at the width of the result, and on floating-point numbers. */
final class Arithmetic {
    private static final long SECONDS_UNTIL_1973 = 94_694_400;

    private Arithmetic() {}

    static LeafVector compute(Expr.Call call, LeafVector left, LeafVector right) {
        boolean[] nulls = Logic.eitherNull(left, right);
        if (call.op() == Op.AVERAGE) {
            nulls = new boolean[left.size()];
            for (int i = 0; i < nulls.length; i++) {
                nulls[i] = left.isNullAt(i) || ((LongVector) right).getLong(i) == 0;
            }
        }
        if (call.type().is(LogicalTypeRoot.DECIMAL)) {
            return Decimals.compute(call, left, right, nulls);
        }
        long[] out = new long[left.size()];
        if (call.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            // Rounding a double result to float gives the same as computing in float.
            double[] a = NumericCasts.toDoubles(left, call.operands().get(0).type());
            doubles(
                    call.op(),
                    a,
                    NumericCasts.toDoubles(right, call.operands().get(1).type()));
            NumericCasts.fromDoubles(a, call.type(), out);
        } else {
            integers(call.op(), ((LongVector) left).values(), ((LongVector) right).values(), nulls, out);
            NumericCasts.wrap(out, call.type());
        }
        return new LongVector(out, out.length, nulls);
    }

    /** See {@link Op#COARSEN}. */
    static LongVector coarsen(LongVector times, LogicalType type, long unit) {
        long earliest = SECONDS_UNTIL_1973 * Decimals.powerOfTen(SortableValues.scale(type));
        long[] in = times.values();
        long[] out = new long[times.size()];
        long start = earliest - earliest % unit;
        for (int i = 0; i < out.length; i++) {
            long time = in[i];
            // Neighbouring times mostly fall in the same unit, which saves the division.
            if (time >= earliest && (time < start || time - start >= unit)) {
                start = time - time % unit;
            }
            out[i] = time < earliest ? time : start;
        }
        return new LongVector(out, out.length, times.nullFlags());
    }

    private static void doubles(Op op, double[] a, double[] b) {
        switch (op) {
            case PLUS -> {
                for (int i = 0; i < a.length; i++) {
                    a[i] += b[i];
                }
            }
            case MINUS -> {
                for (int i = 0; i < a.length; i++) {
                    a[i] -= b[i];
                }
            }
            case TIMES -> {
                for (int i = 0; i < a.length; i++) {
                    a[i] *= b[i];
                }
            }
            default -> {
                for (int i = 0; i < a.length; i++) {
                    a[i] /= b[i];
                }
            }
        }
    }

    static void integers(Op op, long[] a, long[] b, boolean @Nullable [] nulls, long[] out) {
        switch (op) {
            case PLUS -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = a[i] + b[i];
                }
            }
            case MINUS -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = a[i] - b[i];
                }
            }
            case TIMES -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = a[i] * b[i];
                }
            }
            default -> {
                for (int i = 0; i < out.length; i++) {
                    if (nulls == null || !nulls[i]) {
                        long quotient = divide(a[i], b[i]);
                        out[i] = op == Op.MOD ? a[i] - quotient * b[i] : quotient;
                    }
                }
            }
        }
    }

    /** Many processors divide ints several times as fast as longs. */
    private static long divide(long a, long b) {
        return (a | b) >>> (Integer.SIZE - 1) == 0 ? (int) a / (int) b : a / b;
    }
}
