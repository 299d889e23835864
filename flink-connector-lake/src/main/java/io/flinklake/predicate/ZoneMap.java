package io.flinklake.predicate;

import io.flinklake.value.SortableValue;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The row count and column statistics of a group of rows, such as a file or a row group. */
public record ZoneMap(long rowCount, Map<ColumnRef, Column> columns) {
    /**
     * What is known of one column.
     *
     * @param nullCount negative if unknown
     */
    public record Column(Bounds bounds, long nullCount) {
        public static final Column UNKNOWN = new Column(Bounds.UNKNOWN, -1);

        public static Column constant(@Nullable SortableValue value, long rowCount) {
            return new Column(Bounds.constant(value), value == null ? rowCount : 0);
        }
    }

    private static final double GUESS_FOR_A_VALUE = 0.05;
    private static final double GUESS_FOR_A_RANGE = 0.5;

    public Column column(ColumnRef column) {
        return columns.getOrDefault(column, Column.UNKNOWN);
    }

    public Filter residual(Filter filter) {
        return filter.residual(in -> in.match(column(in.column()).bounds()));
    }

    /** Estimates the fraction of rows that pass, assuming uniformly distributed values and independent columns. */
    public double selectivity(Filter filter) {
        if (filter instanceof Filter.In in) {
            return selectivity(in);
        }
        boolean isAnd = filter instanceof Filter.And;
        double open = 1;
        for (Filter part : filter.parts()) {
            open *= isAnd ? selectivity(part) : 1 - selectivity(part);
        }
        return isAnd ? open : 1 - open;
    }

    private double selectivity(Filter.In in) {
        Column column = column(in.column());
        MatchResult verdict = in.match(column.bounds());
        if (verdict != MatchResult.MIGHT_MATCH) {
            return verdict == MatchResult.MUST_MATCH ? 1 : 0;
        }
        double nulls = column.nullCount() < 0 ? GUESS_FOR_A_VALUE : column.nullCount() / (double) Math.max(1, rowCount);
        return (in.matchesNull() ? nulls : 0) + (1 - nulls) * share(in.values(), column.bounds());
    }

    private static double share(ValueSet values, Bounds bounds) {
        if (bounds.lower() instanceof SortableValue.OfLong lower
                && bounds.upper() instanceof SortableValue.OfLong upper) {
            double from = (double) lower.value();
            double until = upper.value() + 1.0;
            double covered = 0;
            for (ValueSet.Range range : values.ranges()) {
                double start = range.from() == null
                        ? from
                        : Math.max(from, (double) range.from().asLong());
                double end = range.until() == null
                        ? until
                        : Math.min(until, (double) range.until().asLong());
                covered += Math.max(0, end - start);
            }
            return covered / Math.max(1, until - from);
        }
        List<SortableValue> points = (values.startsInside() ? values.complement() : values).points(10);
        double share = points == null ? GUESS_FOR_A_RANGE : points.size() * GUESS_FOR_A_VALUE;
        return values.startsInside() ? 1 - share : share;
    }
}
