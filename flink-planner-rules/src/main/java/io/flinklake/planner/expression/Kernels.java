package io.flinklake.planner.expression;

import static java.util.Objects.requireNonNull;

import io.flinklake.expr.Evaluator;
import io.flinklake.expr.Expr;
import io.flinklake.expr.InternalValues;
import io.flinklake.expr.NumericCasts;
import io.flinklake.expr.Op;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.RowBatch;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Chooses kernels by their operands' types. Each method returns null where no kernel gives exactly Flink's result. */
public final class Kernels {
    private Kernels() {}

    /** Whether equal values of the two types have equal sortable forms, and other values do not. */
    public static boolean haveSameForm(LogicalType a, LogicalType b) {
        boolean areAlike = a.getTypeRoot() == b.getTypeRoot()
                || Stream.of(
                                LogicalTypeFamily.CHARACTER_STRING,
                                LogicalTypeFamily.BINARY_STRING,
                                LogicalTypeFamily.INTEGER_NUMERIC)
                        .anyMatch(family -> a.is(family) && b.is(family));
        return areAlike
                && SortableValues.isSupported(a)
                && SortableValues.scale(a) == SortableValues.scale(b)
                && SortableValues.areBytes(a) == SortableValues.areBytes(b);
    }

    /** @param value in Flink's internal form */
    static Expr.Literal literal(@Nullable Object value, LogicalType type) {
        String text = String.valueOf(value);
        if (value != null && type.is(LogicalTypeFamily.CHARACTER_STRING)) {
            text = "'" + value + "'";
        } else if (value instanceof Integer days && type.is(LogicalTypeRoot.DATE)) {
            text = LocalDate.ofEpochDay(days).toString();
        } else if (value instanceof byte[] bytes) {
            text = "X'" + HexFormat.of().formatHex(bytes) + "'";
        }
        return new Expr.Literal(InternalValues.toSortableValue(value, type), type, text);
    }

    static @Nullable Expr arithmetic(Op op, Expr left, Expr right, LogicalType type) {
        boolean isExact;
        if (type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            Expr a = cast(left, type);
            Expr b = cast(right, type);
            return a == null || b == null || op == Op.MOD ? null : new Expr.Call(op, List.of(a, b), type);
        } else if (type.is(LogicalTypeRoot.DECIMAL)) {
            isExact = op != Op.MOD && both(left, right, LogicalTypeFamily.EXACT_NUMERIC);
        } else {
            // Flink first narrows the operands to the result's type, all but the dividend of a MOD.
            isExact = both(left, right, LogicalTypeFamily.INTEGER_NUMERIC)
                    && fits(right, type)
                    && (op == Op.MOD || fits(left, type));
        }
        return isExact ? new Expr.Call(op, List.of(left, right), type) : null;
    }

    static @Nullable Expr compare(Op op, Expr left, Expr right) {
        if (both(left, right, LogicalTypeFamily.EXACT_NUMERIC)) {
            return Expr.test(op, left, right);
        } else if (both(left, right, LogicalTypeFamily.NUMERIC)) {
            return compareReals(op, left, right);
        }
        Expr a = left instanceof Expr.Literal time ? inUnitsOf(time, right.type()) : left;
        Expr b = right instanceof Expr.Literal time ? inUnitsOf(time, a.type()) : right;
        // Flink compares bytes as signed numbers.
        if (!haveSameForm(a.type(), b.type())
                || (a.type().is(LogicalTypeFamily.BINARY_STRING) && op != Op.EQUAL && op != Op.NOT_EQUAL)) {
            return null;
        }
        if (op == Op.EQUAL || op == Op.NOT_EQUAL) {
            Expr constant = a instanceof Expr.Literal ? a : b;
            if (constant instanceof Expr.Literal literal && literal.value() instanceof SortableValue.OfBytes value) {
                // A set is tested once for each entry of a dictionary.
                Expr equal = new Expr.InSet(a instanceof Expr.Literal ? b : a, ValueSet.of(value), literal.text());
                return op == Op.EQUAL ? equal : Expr.test(Op.NOT, equal);
            }
        }
        return Expr.test(op, a, b);
    }

    static @Nullable Expr cast(Expr value, LogicalType to) {
        LogicalType from = value.type();
        if (value instanceof Expr.Literal literal && literal.value() == null) {
            return new Expr.Literal(null, to, literal.text());
        }
        if (to.is(LogicalTypeRoot.CHAR)) {
            // Flink pads a value that is shorter than its own type says, which a literal never is.
            return value instanceof Expr.Literal && from.copy(true).equals(to.copy(true)) ? value : null;
        } else if (to.is(LogicalTypeRoot.VARCHAR)) {
            return from.is(LogicalTypeFamily.CHARACTER_STRING)
                            && LogicalTypeChecks.getLength(from) <= LogicalTypeChecks.getLength(to)
                    ? value
                    : null;
        } else if (from.copy(true).equals(to.copy(true))) {
            return to.is(LogicalTypeFamily.BINARY_STRING) ? null : value;
        } else if (!NumericCasts.supports(from, to)) {
            return null;
        }
        Expr cast = new Expr.Call(Op.CAST, List.of(value), to);
        return value instanceof Expr.Literal literal ? new Expr.Literal(valueOf(cast), to, literal.text()) : cast;
    }

    /** Java widens both to a float or a double. With a decimal, Flink instead calls {@link Double#compare}. */
    private static Expr compareReals(Op op, Expr left, Expr right) {
        boolean hasDecimal =
                left.type().is(LogicalTypeRoot.DECIMAL) || right.type().is(LogicalTypeRoot.DECIMAL);
        LogicalType common = hasDecimal
                        || left.type().is(LogicalTypeRoot.DOUBLE)
                        || right.type().is(LogicalTypeRoot.DOUBLE)
                ? new DoubleType()
                : new FloatType();
        return Expr.test(
                op,
                Stream.of(left, right)
                        .map(operand -> requireNonNull(cast(operand, common)))
                        .map(operand -> hasDecimal
                                ? new Expr.Call(Op.DOUBLE_ORDER, List.of(operand), new BigIntType())
                                : operand)
                        .toArray(Expr[]::new));
    }

    /** A timestamp literal in the finer units of another timestamp type. Any other literal stays as it is. */
    private static Expr inUnitsOf(Expr.Literal literal, LogicalType type) {
        int digits = SortableValues.scale(type) - SortableValues.scale(literal.type());
        SortableValue value = literal.value();
        if (value == null
                || digits <= 0
                || !type.is(LogicalTypeFamily.TIMESTAMP)
                || !type.is(literal.type().getTypeRoot())) {
            return literal;
        }
        SortableValue finer = SortableValues.ofUnits(
                type, SortableValues.toUnits(literal.type(), value).multiply(BigInteger.TEN.pow(digits)));
        return finer == null ? literal : new Expr.Literal(finer, type, literal.text());
    }

    private static @Nullable SortableValue valueOf(Expr constant) {
        try (Evaluator evaluator = new Evaluator(Kernels.class.getClassLoader(), null)) {
            return evaluator.sortable(constant).leaf(RowBatch.of(List.of(), 1)).sortableValue(0);
        }
    }

    private static boolean both(Expr left, Expr right, LogicalTypeFamily family) {
        return left.type().is(family) && right.type().is(family);
    }

    private static boolean fits(Expr integer, LogicalType type) {
        return NumericCasts.bits(integer.type()) <= NumericCasts.bits(type);
    }
}
