package io.flinklake.predicate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Compares a column with a literal, which may be of another type or outside the range of the column's type. */
public enum Comparison {
    EQUAL,
    LESS,
    GREATER;

    /**
     * The condition {@code column <this> literal}. Returns {@link Condition#OPAQUE} for a pair of types whose
     * comparison in Flink is not straightforward. The literal has the default Java conversion class of its Flink type.
     */
    public Condition of(ColumnRef column, Object literal) {
        LogicalType type = column.type();
        if (type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            return literal instanceof Number number ? approximately(column, number.doubleValue()) : Condition.OPAQUE;
        }
        byte[] bytes = bytes(type, literal);
        if (bytes != null) {
            return select(
                    column, ValueSet.atLeast(SortableValue.of(bytes)), ValueSet.greaterThan(SortableValue.of(bytes)));
        }
        BigDecimal number = number(type, literal);
        if (number == null) {
            return Condition.OPAQUE;
        }
        BigDecimal units = number.movePointRight(SortableValues.scale(type));
        BigInteger floor = units.setScale(0, RoundingMode.FLOOR).toBigInteger();
        SortableValue key = SortableValues.ofUnits(type, floor);
        if (key == null) {
            ValueSet above = floor.signum() < 0 ? ValueSet.ALL : ValueSet.NONE;
            return select(column, above, above);
        }
        boolean whole = units.compareTo(new BigDecimal(floor)) == 0;
        return select(column, whole ? ValueSet.atLeast(key) : ValueSet.greaterThan(key), ValueSet.greaterThan(key));
    }

    private Condition select(ColumnRef column, ValueSet atLeast, ValueSet greater) {
        return Condition.in(
                column,
                switch (this) {
                    case EQUAL -> atLeast.intersect(greater.complement());
                    case LESS -> atLeast.complement();
                    case GREATER -> greater;
                });
    }

    /**
     * Builds an inexact condition for a floating-point column. Flink compares such numbers in three ways: as
     * primitives, by {@code Double.compare}, and by their bits in a set. These disagree on NaN, on -0.0 and on how the
     * literal is rounded. The filters therefore pass every row that any of the three would, and Flink makes the final
     * decision.
     */
    private Condition approximately(ColumnRef column, double literal) {
        if (!Double.isFinite(literal)) {
            return Condition.OPAQUE;
        }
        long key = column.type().is(LogicalTypeRoot.FLOAT)
                ? SortableValues.ofFloat((float) literal)
                : SortableValues.ofDouble(literal);
        // A margin of two ULPs each way covers both zeros, and a decimal literal that Flink rounds twice.
        ValueSet notLess = ValueSet.atLeast(SortableValue.of(key - 2));
        ValueSet notGreater = ValueSet.greaterThan(SortableValue.of(key + 2)).complement();
        ValueSet nan = ValueSet.of(requireNonNull(SortableValues.nan(column.type())));
        return switch (this) {
            case EQUAL -> inexact(column, notLess.intersect(notGreater), ValueSet.ALL);
            case LESS -> inexact(column, notGreater, notLess);
            case GREATER -> inexact(column, notLess, notGreater.union(nan));
        };
    }

    private static Condition inexact(ColumnRef column, ValueSet whenTrue, ValueSet whenFalse) {
        return new Condition(Filter.in(column, whenTrue), Filter.in(column, whenFalse), false);
    }

    private static byte @Nullable [] bytes(LogicalType type, Object literal) {
        if (type.is(LogicalTypeFamily.CHARACTER_STRING) && literal instanceof String text) {
            return text.getBytes(UTF_8);
        }
        return type.is(LogicalTypeFamily.BINARY_STRING) && literal instanceof byte[] bytes ? bytes : null;
    }

    /** The literal as a number: an exact number unchanged, a date in days, a time or timestamp in seconds. */
    private static @Nullable BigDecimal number(LogicalType type, Object literal) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> literal instanceof Boolean truth ? BigDecimal.valueOf(truth ? 1 : 0) : null;
            case TINYINT, SMALLINT, INTEGER, BIGINT, DECIMAL ->
                literal instanceof Number && !(literal instanceof Float || literal instanceof Double)
                        ? new BigDecimal(literal.toString())
                        : null;
            case DATE -> literal instanceof LocalDate date ? BigDecimal.valueOf(date.toEpochDay()) : null;
            // Flink keeps only the milliseconds of a time of day, in literals as well.
            case TIME_WITHOUT_TIME_ZONE ->
                literal instanceof LocalTime time ? BigDecimal.valueOf(time.toNanoOfDay() / 1_000_000, 3) : null;
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                literal instanceof LocalDateTime time ? seconds(time.toInstant(ZoneOffset.UTC)) : null;
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> literal instanceof Instant time ? seconds(time) : null;
            default -> null;
        };
    }

    private static BigDecimal seconds(Instant time) {
        return BigDecimal.valueOf(time.getEpochSecond()).add(BigDecimal.valueOf(time.getNano(), 9));
    }

    /** Whether a cast changes no value, so that a comparison can be made before it as well as after. */
    public static boolean survivesCast(LogicalType from, LogicalType to) {
        if (from.is(LogicalTypeFamily.EXACT_NUMERIC) && to.is(LogicalTypeFamily.EXACT_NUMERIC)) {
            boolean toInteger = to.is(LogicalTypeFamily.INTEGER_NUMERIC);
            int spare = wholeDigits(to) - wholeDigits(from);
            // An integer type needs a spare digit: TINYINT has precision 3, but cannot hold 999.
            return SortableValues.scale(to) >= SortableValues.scale(from)
                    && spare >= ((toInteger && from.is(LogicalTypeRoot.DECIMAL)) ? 1 : 0);
        }
        if (from.is(LogicalTypeFamily.TIMESTAMP)) {
            return to.is(from.getTypeRoot())
                    && LogicalTypeChecks.getPrecision(to) >= LogicalTypeChecks.getPrecision(from);
        }
        if (from.is(LogicalTypeFamily.CHARACTER_STRING)) {
            return to instanceof VarCharType text && text.getLength() == VarCharType.MAX_LENGTH;
        }
        return from.is(LogicalTypeRoot.FLOAT) && to.is(LogicalTypeRoot.DOUBLE);
    }

    private static int wholeDigits(LogicalType number) {
        return LogicalTypeChecks.getPrecision(number) - SortableValues.scale(number);
    }
}
