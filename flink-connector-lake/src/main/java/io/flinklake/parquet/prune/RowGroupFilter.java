package io.flinklake.parquet.prune;

import io.flinklake.parquet.column.BatchReader;
import io.flinklake.parquet.column.Chunks;
import io.flinklake.parquet.column.ColumnBinder;
import io.flinklake.parquet.column.ColumnPlan;
import io.flinklake.parquet.column.Leaf;
import io.flinklake.parquet.column.RowSelection;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LeafVector;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Finds the rows of one row group that pass a filter, by the cheapest evidence first:
 *
 * <pre>statistics -&gt; bloom filters -&gt; column indexes -&gt; dictionaries -&gt; values, one test at a time</pre>
 *
 * Each test reads only the pages that hold rows which earlier tests left undecided.
 */
public final class RowGroupFilter {
    private final Chunks chunks;
    private final ColumnBinder binder;
    private final Function<Filter.In, ValueMatcher> matchers;
    private final IdentityHashMap<Filter.In, ChunkFilter> tests = new IdentityHashMap<>();

    public RowGroupFilter(Chunks chunks, ColumnBinder binder, Function<Filter.In, ValueMatcher> matchers) {
        this.chunks = chunks;
        this.binder = binder;
        this.matchers = matchers;
    }

    /** The residual filter after the footer's statistics have been applied. This does no I/O. */
    public Filter afterStatistics(Filter filter) {
        return filter.residual(in -> {
            ColumnPlan plan = binder.plan(in.column());
            MatchResult verdict = in.match(ChunkStatistics.of(plan, chunks).bounds());
            return plan instanceof ColumnPlan.Primitive ? chunks.context.trusted(verdict) : verdict;
        });
    }

    public RowSelection select(Filter filter, RowSelection rows) {
        Filter left = filter.residual(in -> ask(in, ChunkFilter::byBloomFilter, () -> MatchResult.MIGHT_MATCH));
        RowSelection candidates = candidates(left, rows);
        if (candidates.isEmpty()) {
            return candidates;
        }
        left = left.residual(in -> ask(in, ChunkFilter::byDictionary, () -> MatchResult.MIGHT_MATCH));
        return fold(left, candidates, (in, some) -> ask(in, test -> test.select(some), () -> byAssembling(in, some)));
    }

    /** The rows that statistics, bloom filters and column indexes do not rule out. This reads no page. */
    public RowSelection mightMatch(Filter filter, RowSelection rows) {
        return candidates(
                afterStatistics(filter)
                        .residual(in -> ask(in, ChunkFilter::byBloomFilter, () -> MatchResult.MIGHT_MATCH)),
                rows);
    }

    /** The rows in pages that might match, by the column indexes alone. */
    public RowSelection candidates(Filter filter, RowSelection rows) {
        return fold(filter, rows, this::pagesThatMightMatch);
    }

    private RowSelection pagesThatMightMatch(Filter.In in, RowSelection rows) {
        return ask(in, test -> rows.and(test.byColumnIndex().might()), () -> rows);
    }

    /**
     * Evaluates the parts of a filter, cheapest first. Each part of an AND sees only the rows that have passed so far,
     * and each part of an OR only those that have failed so far.
     */
    private RowSelection fold(
            Filter filter, RowSelection rows, BiFunction<Filter.In, RowSelection, RowSelection> leaf) {
        if (filter instanceof Filter.In in) {
            return leaf.apply(in, rows);
        }
        RowSelection open = rows;
        for (Filter part : filter.parts().stream()
                .sorted(Comparator.comparingLong(this::cost))
                .toList()) {
            if (!open.isEmpty()) {
                RowSelection passed = fold(part, open, leaf);
                open = filter instanceof Filter.And ? passed : open.andNot(passed);
            }
        }
        return filter instanceof Filter.And ? open : rows.andNot(open);
    }

    private long cost(Filter filter) {
        return filter.leaves()
                .mapToLong(in -> ask(in, ChunkFilter::cost, () -> 0L))
                .sum();
    }

    /**
     * Tests a field that the file lacks and that has a default value. The field is NULL wherever its parent is, so the
     * parent's levels must be read.
     */
    private RowSelection byAssembling(Filter.In in, RowSelection rows) {
        RowSelection.Builder result = new RowSelection.Builder(rows.size());
        BatchReader reader = new BatchReader(chunks, binder, List.of(in.column()), rows);
        for (Batch batch = reader.next(); batch != null; batch = reader.next()) {
            LeafVector values = (LeafVector) batch.columns().get(0);
            for (int i = 0; i < batch.size(); i++) {
                if (in.matches(values.sortableValue(i))) {
                    result.add(batch.rowInGroup(i));
                }
            }
        }
        return result.build();
    }

    private <T> T ask(Filter.In in, Function<ChunkFilter, T> question, Supplier<T> ifNotStored) {
        if (!(binder.plan(in.column()) instanceof ColumnPlan.Primitive stored)) {
            return ifNotStored.get();
        }
        Leaf leaf = stored.leaf();
        ChunkFilter test =
                tests.computeIfAbsent(in, key -> new ChunkFilter(in, () -> matchers.apply(in), leaf, chunks.of(leaf)));
        return chunks.context.naming(test.column(), () -> question.apply(test));
    }
}
