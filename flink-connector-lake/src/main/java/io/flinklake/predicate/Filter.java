package io.flinklake.predicate;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A test that each row passes or fails. It has no third value and no NOT: {@link Condition} resolves both, and each
 * leaf says outright whether NULL passes.
 */
public sealed interface Filter extends Serializable {
    // Methods and not constants: initializing a subtype from its interface can deadlock two threads.
    static Filter all() {
        return new And(List.of());
    }

    static Filter none() {
        return new Or(List.of());
    }

    /** Passes the rows whose column holds one of the values, or NULL if {@code matchesNull}. */
    record In(ColumnRef column, ValueSet values, boolean matchesNull) implements Filter {
        public boolean matches(@Nullable SortableValue value) {
            return value == null ? matchesNull : values.contains(value);
        }

        public MatchResult match(Bounds bounds) {
            if (!bounds.mayHoldValue()) {
                return MatchResult.of(matchesNull);
            }
            MatchResult verdict = values.match(bounds.lower(), bounds.upper());
            SortableValue nan = bounds.mayHoldNan() ? SortableValues.nan(column.type()) : null;
            if (nan != null) {
                verdict = verdict.together(MatchResult.of(values.contains(nan)));
            }
            return bounds.mayHoldNull() ? verdict.together(MatchResult.of(matchesNull)) : verdict;
        }
    }

    record And(List<Filter> parts) implements Filter {}

    record Or(List<Filter> parts) implements Filter {}

    static Filter in(ColumnRef column, ValueSet values) {
        return FilterNormalizer.leaf(column, values, false);
    }

    /** Passes at least the rows that equal one of the tuples, NULL equalling NULL; for one column, only those. */
    static Filter inEach(
            List<ColumnRef> columns, Collection<? extends List<? extends @Nullable SortableValue>> tuples) {
        List<Filter> tests = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            List<SortableValue> values = new ArrayList<>(tuples.size());
            for (List<? extends @Nullable SortableValue> tuple : tuples) {
                SortableValue value = tuple.get(i);
                if (value != null) {
                    values.add(value);
                }
            }
            tests.add(FilterNormalizer.leaf(columns.get(i), ValueSet.of(values), values.size() < tuples.size()));
        }
        return tests.size() == 1 ? tests.get(0) : and(tests);
    }

    static Filter isNull(ColumnRef column) {
        return FilterNormalizer.leaf(column, ValueSet.NONE, true);
    }

    /** Flattens, drops constants, and merges the tests of one column into one. */
    static Filter and(List<Filter> parts) {
        return or(parts.stream().map(Filter::negate).toList()).negate();
    }

    /** Flattens, drops constants, and merges the tests of one column into one. */
    static Filter or(List<Filter> parts) {
        return FilterNormalizer.or(parts);
    }

    /** Passes just the rows that this filter fails. */
    default Filter negate() {
        if (this instanceof In in) {
            return new In(in.column(), in.values().complement(), !in.matchesNull());
        }
        List<Filter> negated = parts().stream().map(Filter::negate).toList();
        return this instanceof And ? new Or(negated) : new And(negated);
    }

    /** The operands of an AND or OR. */
    default List<Filter> parts() {
        return List.of();
    }

    default Stream<In> leaves() {
        return this instanceof In in ? Stream.of(in) : parts().stream().flatMap(Filter::leaves);
    }

    /**
     * What is left to test in a group of rows once the verdicts are known: {@link #none} if no row can match,
     * {@link #all} if each must. A leaf is not asked about once the answer no longer depends on it.
     */
    default Filter residual(Function<In, MatchResult> judge) {
        if (this instanceof In in) {
            return switch (judge.apply(in)) {
                case CANNOT_MATCH -> none();
                case MUST_MATCH -> all();
                case MIGHT_MATCH -> this;
            };
        }
        boolean isAnd = this instanceof And;
        List<Filter> left = new ArrayList<>();
        for (Filter part : parts()) {
            Filter rest = part.residual(judge);
            if (rest.equals(isAnd ? none() : all())) {
                return rest;
            }
            if (!rest.equals(isAnd ? all() : none())) {
                left.add(rest);
            }
        }
        return left.size() == 1 ? left.get(0) : isAnd ? new And(List.copyOf(left)) : new Or(List.copyOf(left));
    }
}
