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
 * A two-valued predicate: each row passes or fails. There is no UNKNOWN and no NOT node, because {@link Condition}
 * resolves both. Instead, each leaf states whether NULL passes.
 */
public sealed interface Filter extends Serializable {
    // These are methods because constants would initialize a subtype from its interface, which can deadlock two
    // threads.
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

    /**
     * Passes at least the rows that equal one of the tuples, with NULL equal to NULL. Each column is tested separately,
     * so the filter is exact only for a single column.
     */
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

    /** The conjunction of the parts. It is flattened, without constants, and with each column's tests merged. */
    static Filter and(List<Filter> parts) {
        return or(parts.stream().map(Filter::negate).toList()).negate();
    }

    /** The disjunction of the parts. It is flattened, without constants, and with each column's tests merged. */
    static Filter or(List<Filter> parts) {
        return FilterNormalizer.or(parts);
    }

    /** The filter that passes exactly the rows that this one rejects. */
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
     * The filter that remains to be tested in a group of rows, given the match result of each leaf. It is {@link #none}
     * if no row can match, and {@link #all} if every row must. Evaluation short-circuits, so {@code judge} is not
     * called for a leaf that can no longer change the answer.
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
