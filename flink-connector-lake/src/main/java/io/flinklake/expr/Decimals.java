package io.flinklake.expr;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Decimal arithmetic on vectors. It uses unscaled longs whenever all values of a batch allow it, whatever the type's
 * precision.
 */
public final class Decimals {
    private Decimals() {}

    /**
     * Computes a decimal call on longs if possible, and otherwise on {@link BigDecimal}s.
     *
     * @param result a vector that already has the result's size and NULLs; it is filled and returned if longs suffice
     */
    static LeafVector compute(Term.Call call, List<LeafVector> operands, LongVector result) {
        LeafVector left = operands.get(0);
        LeafVector right = operands.get(operands.size() - 1);
        int leftScale = SortableValues.scale(call.operands().get(0).type());
        int rightScale =
                SortableValues.scale(call.operands().get(operands.size() - 1).type());
        if (left instanceof LongVector a
                && right instanceof LongVector b
                && inLongs(call, a.values(), leftScale, b.values(), rightScale, result)) {
            return result;
        }
        LeafVector wide = LeafVector.empty(call.type(), result.size());
        for (int i = 0; i < result.size(); i++) {
            if (result.isNullAt(i)) {
                wide.append(null);
                continue;
            }
            BigDecimal a = new BigDecimal(unscaled(left, i), leftScale);
            BigDecimal b = new BigDecimal(unscaled(right, i), rightScale);
            BigDecimal value =
                    switch (call.operator()) {
                        case PLUS -> a.add(b);
                        case MINUS -> a.subtract(b);
                        case TIMES -> a.multiply(b);
                        default -> a;
                    };
            wide.append(toSortableValue(
                    value.setScale(SortableValues.scale(call.type())).unscaledValue(), call.type()));
        }
        return wide;
    }

    public static BigInteger unscaled(LeafVector values, int i) {
        return values instanceof BytesVector wide
                ? SortableValues.toWideDecimal(wide.data(), wide.start(i))
                : BigInteger.valueOf(((LongVector) values).getLong(i));
    }

    /** The sortable value of an unscaled decimal. As in Flink, it is NULL if it exceeds the type's precision. */
    public static @Nullable SortableValue toSortableValue(BigInteger unscaled, LogicalType type) {
        if (new BigDecimal(unscaled).precision() > getPrecision(type)) {
            return null;
        }
        return SortableValues.areBytes(type)
                ? SortableValues.ofWideDecimal(unscaled)
                : SortableValue.of(unscaled.longValueExact());
    }

    /** Computes the call on unscaled longs, and returns false on overflow. */
    private static boolean inLongs(Term.Call call, long[] a, int aScale, long[] b, int bScale, LongVector result) {
        long[] out = result.values();
        int size = result.size();
        int scale = SortableValues.scale(call.type());
        try {
            if (call.operator() == Term.Operator.TIMES) {
                for (int i = 0; i < size; i++) {
                    out[i] = Math.multiplyExact(a[i], b[i]);
                }
            } else {
                long aFactor = BigInteger.TEN.pow(scale - aScale).longValueExact();
                long sign = call.operator() == Term.Operator.PLUS ? 1 : call.operator() == Term.Operator.MINUS ? -1 : 0;
                long bFactor = sign * BigInteger.TEN.pow(scale - bScale).longValueExact();
                for (int i = 0; i < size; i++) {
                    out[i] = Math.addExact(Math.multiplyExact(a[i], aFactor), Math.multiplyExact(b[i], bFactor));
                }
            }
        } catch (ArithmeticException e) {
            return false;
        }
        long limit = call.limit();
        boolean fits = true;
        for (int i = 0; i < size; i++) {
            fits &= out[i] <= limit && out[i] >= -limit;
        }
        return fits;
    }
}
