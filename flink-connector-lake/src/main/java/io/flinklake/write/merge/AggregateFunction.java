package io.flinklake.write.merge;

import static java.util.Objects.requireNonNull;

import io.flinklake.schema.FlinkTypes;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Combines the values of one column. Values have the classes that Flink uses for the column's stored type. */
public enum AggregateFunction {
    SUM,
    MIN,
    MAX,
    FIRST_VALUE,
    FIRST_NON_NULL_VALUE,
    LAST_VALUE,
    LAST_NON_NULL_VALUE,
    BOOL_AND,
    BOOL_OR;

    private static final Set<Type.TypeID> NUMBERS =
            Set.of(Type.TypeID.INTEGER, Type.TypeID.LONG, Type.TypeID.FLOAT, Type.TypeID.DOUBLE, Type.TypeID.DECIMAL);

    static boolean isOrderable(Type type) {
        return type.isPrimitiveType()
                && type.typeId() != Type.TypeID.UNKNOWN
                && FlinkTypes.exact(type).isPresent();
    }

    boolean fits(Type type) {
        return switch (this) {
            case SUM -> NUMBERS.contains(type.typeId());
            case MIN, MAX -> isOrderable(type);
            case BOOL_AND, BOOL_OR -> type.typeId() == Type.TypeID.BOOLEAN;
            case FIRST_VALUE, FIRST_NON_NULL_VALUE, LAST_VALUE, LAST_NON_NULL_VALUE -> true;
        };
    }

    /**
     * Combines an earlier value with a later one.
     *
     * @throws ArithmeticException if a sum does not fit its type
     */
    @Nullable
    Object add(@Nullable Object earlier, @Nullable Object later) {
        if (this == FIRST_VALUE || this == LAST_VALUE) {
            return this == FIRST_VALUE ? earlier : later;
        }
        if (earlier == null || later == null) {
            return earlier == null ? later : earlier;
        }
        return switch (this) {
            case SUM -> sum(earlier, later, 1);
            case MIN, BOOL_AND -> compare(later, earlier) < 0 ? later : earlier;
            case MAX, BOOL_OR -> compare(later, earlier) > 0 ? later : earlier;
            case FIRST_VALUE, FIRST_NON_NULL_VALUE -> earlier;
            case LAST_VALUE, LAST_NON_NULL_VALUE -> later;
        };
    }

    /** Takes an amount out of a sum, which counts as 0 if it is NULL. */
    static Object subtract(@Nullable Object total, Object amount) {
        return sum(total == null ? zeroLike(amount) : total, amount, -1);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static Object zeroLike(Object amount) {
        if (amount instanceof DecimalData decimal) {
            return requireNonNull(DecimalData.zero(decimal.precision(), decimal.scale()));
        } else if (amount instanceof Integer || amount instanceof Long) {
            return amount instanceof Long ? (Object) 0L : (Object) 0;
        }
        return amount instanceof Double ? (Object) 0d : (Object) 0f;
    }

    private static Object sum(Object total, Object amount, int sign) {
        if (total instanceof Long whole) {
            return sign > 0 ? Math.addExact(whole, (Long) amount) : Math.subtractExact(whole, (Long) amount);
        } else if (total instanceof Integer whole) {
            return Math.toIntExact(whole + (long) sign * (Integer) amount);
        } else if (total instanceof DecimalData decimal) {
            BigDecimal other = ((DecimalData) amount).toBigDecimal();
            DecimalData result = DecimalData.fromBigDecimal(
                    decimal.toBigDecimal().add(sign > 0 ? other : other.negate()),
                    decimal.precision(),
                    decimal.scale());
            if (result == null) {
                throw new ArithmeticException();
            }
            return result;
        }
        double first = ((Number) total).doubleValue();
        double second = sign * ((Number) amount).doubleValue();
        Number result = total instanceof Float ? (Number) (float) (first + second) : (Number) (first + second);
        if (Double.isInfinite(result.doubleValue()) && Double.isFinite(first) && Double.isFinite(second)) {
            throw new ArithmeticException();
        }
        return result;
    }

    @SuppressWarnings("unchecked") // Every orderable value but a binary one is comparable with those of its own class.
    private static int compare(Object one, Object other) {
        if (one instanceof StringData text) {
            // Flink's own comparison switches to UTF-16 once both strings have been decoded.
            return Arrays.compareUnsigned(text.toBytes(), ((StringData) other).toBytes());
        }
        return one instanceof byte[] bytes
                ? Arrays.compareUnsigned(bytes, (byte[]) other)
                : ((Comparable<Object>) one).compareTo(other);
    }
}
