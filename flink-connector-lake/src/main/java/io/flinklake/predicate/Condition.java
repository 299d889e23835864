package io.flinklake.predicate;

import java.util.List;

/**
 * A SQL condition in three-valued logic. One filter passes the rows for which it is TRUE, another those for which it is
 * FALSE, and for all other rows it is NULL.
 *
 * @param exact if false, each filter may also pass extra rows, but still rejects none that it should pass
 */
public record Condition(Filter whenTrue, Filter whenFalse, boolean exact) {
    public static final Condition TRUE = new Condition(Filter.all(), Filter.none(), true);
    public static final Condition FALSE = TRUE.not();
    public static final Condition NULL = new Condition(Filter.none(), Filter.none(), true);

    /** A condition that cannot be analyzed: it may be TRUE or FALSE for any row. */
    public static final Condition OPAQUE = new Condition(Filter.all(), Filter.all(), false);

    public static Condition in(ColumnRef column, ValueSet values) {
        return new Condition(Filter.in(column, values), Filter.in(column, values.complement()), true);
    }

    public static Condition isNull(ColumnRef column) {
        return new Condition(Filter.isNull(column), Filter.isNull(column).negate(), true);
    }

    public static Condition and(List<Condition> parts) {
        return new Condition(
                Filter.and(parts.stream().map(Condition::whenTrue).toList()),
                Filter.or(parts.stream().map(Condition::whenFalse).toList()),
                parts.stream().allMatch(Condition::exact));
    }

    public static Condition or(List<Condition> parts) {
        return and(parts.stream().map(Condition::not).toList()).not();
    }

    public Condition not() {
        return new Condition(/* whenTrue= */ whenFalse, /* whenFalse= */ whenTrue, exact);
    }

    /** SQL's {@code IS TRUE}. */
    public Condition isTrue() {
        return new Condition(whenTrue, exact ? whenTrue.negate() : Filter.all(), exact);
    }
}
