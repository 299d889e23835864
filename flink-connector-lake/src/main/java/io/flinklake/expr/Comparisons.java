package io.flinklake.expr;

import io.flinklake.parquet.prune.ValueMatcher;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/** Comparisons. Those of floating-point numbers are Java's: NaN fails all but {@code <>}, and both zeros are equal. */
final class Comparisons {
    private Comparisons() {}

    static LongVector compare(Expr.Call call, LeafVector left, LeafVector right) {
        LogicalType leftType = call.operands().get(0).type();
        LogicalType rightType = call.operands().get(1).type();
        boolean[] nulls = Logic.eitherNull(left, right);
        long[] out = new long[left.size()];
        if (leftType.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            doubles(call.op(), NumericCasts.toDoubles(left, leftType), NumericCasts.toDoubles(right, rightType), out);
            return new LongVector(out, out.length, nulls);
        }
        long[] a = null;
        long[] b = null;
        boolean areNumbers = leftType.is(LogicalTypeFamily.EXACT_NUMERIC);
        if (areNumbers) {
            int scale = Math.max(SortableValues.scale(leftType), SortableValues.scale(rightType));
            a = Decimals.rescaled(left, leftType, scale);
            b = Decimals.rescaled(right, rightType, scale);
        } else if (left instanceof LongVector longs) {
            a = longs.values();
            b = ((LongVector) right).values();
        }
        if (a == null || b == null) {
            a = new long[out.length];
            b = new long[out.length];
            for (int i = 0; i < out.length; i++) {
                if (nulls == null || !nulls[i]) {
                    a[i] = areNumbers
                            ? Decimals.toBigDecimal(left, i, leftType)
                                    .compareTo(Decimals.toBigDecimal(right, i, rightType))
                            : left.compare(i, right, i);
                }
            }
        }
        longs(call.op(), a, b, out);
        return new LongVector(out, out.length, nulls);
    }

    static Kernel inSet(Kernel operand, Expr.InSet set) {
        LogicalType type = set.operand().type();
        ValueMatcher matcher = new ValueMatcher(new Filter.In(new ColumnRef(List.of(), "", type), set.values(), false));
        ValueTest test = new ValueTest(matcher::test);
        return rows -> test.apply(Decimals.sortable(operand.leaf(rows), type));
    }

    private static void longs(Op op, long[] a, long[] b, long[] out) {
        // The sign bit of these formulas is the answer. They have no branch that a processor could mispredict.
        int flip = op == Op.EQUAL || op == Op.AT_MOST ? 1 : 0;
        if (op == Op.EQUAL || op == Op.NOT_EQUAL) {
            for (int i = 0; i < out.length; i++) {
                out[i] = (((a[i] - b[i]) | (b[i] - a[i])) >>> (Long.SIZE - 1)) ^ flip;
            }
            return;
        }
        long[] x = op == Op.LESS ? a : b;
        long[] y = op == Op.LESS ? b : a;
        for (int i = 0; i < out.length; i++) {
            long difference = x[i] - y[i];
            out[i] = ((difference ^ ((x[i] ^ y[i]) & (difference ^ x[i]))) >>> (Long.SIZE - 1)) ^ flip;
        }
    }

    private static void doubles(Op op, double[] a, double[] b, long[] out) {
        switch (op) {
            case EQUAL -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = a[i] == b[i] ? 1 : 0;
                }
            }
            case NOT_EQUAL -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = a[i] != b[i] ? 1 : 0;
                }
            }
            case LESS -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = a[i] < b[i] ? 1 : 0;
                }
            }
            default -> {
                for (int i = 0; i < out.length; i++) {
                    out[i] = a[i] <= b[i] ? 1 : 0;
                }
            }
        }
    }
}
