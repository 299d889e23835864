package io.flinklake.exec;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The threshold of an ORDER BY with a LIMIT, for the scan: the best values of the first sort key that it has seen. Once
 * there are enough of them, a row with a worse value cannot be in the result. One thread at a time may offer values.
 */
public final class TopRows {
    private final TopN.SortKey key;
    private final int count;

    /** Vectors of one entry each, with the worst at the head. */
    private final PriorityQueue<LeafVector> best;

    private volatile @Nullable LeafVector threshold;

    TopRows(TopN.SortKey key, int count) {
        this.key = key;
        this.count = count;
        this.best = new PriorityQueue<>((a, b) -> key.compare(b, 0, a, 0));
    }

    public TopN.SortKey key() {
        return key;
    }

    public int count() {
        return count;
    }

    /** Takes note of the keys of some rows, each of which must be offered only once. Returns {@link #passing}. */
    public int[] offer(LeafVector values) {
        int[] candidates = passing(values);
        int last = candidates.length - 1;
        // Go backwards if the last value beats the first. Otherwise sorted input would queue every row.
        boolean backwards = last > 0 && key.compare(values, candidates[last], values, candidates[0]) < 0;
        for (int step = 0; step <= last; step++) {
            int i = candidates[backwards ? last - step : step];
            if (best.size() < count || key.compare(values, i, best.element(), 0) < 0) {
                best.add(LeafVector.constant(key.value().type(), values.sortableValue(i), 1));
                if (best.size() > count) {
                    best.remove();
                }
            }
        }
        threshold = best.size() == count ? best.element() : null;
        return last < 0
                ? candidates
                : Arrays.stream(candidates).filter(i -> passes(values, i)).toArray();
    }

    /** The positions of the values that are not worse than the threshold. */
    public int[] passing(LeafVector values) {
        int[] positions = new int[values.size()];
        int found = 0;
        if (threshold instanceof LongVector limit
                && !limit.isNullAt(0)
                && !key.isZero(limit, 0)
                && !values.mayHoldNull()) {
            long[] keys = ((LongVector) values).values();
            // Flipping all bits reverses the order.
            long flip = key.descending() ? -1 : 0;
            long worst = limit.getLong(0) ^ flip;
            for (int i = 0; i < positions.length; i++) {
                if ((keys[i] ^ flip) <= worst) {
                    positions[found++] = i;
                }
            }
        } else {
            for (int i = 0; i < positions.length; i++) {
                if (passes(values, i)) {
                    positions[found++] = i;
                }
            }
        }
        return Arrays.copyOf(positions, found);
    }

    /** A filter that passes at least the rows that {@link #passing} does, given the column that is the sort key. */
    public Filter asFilter(ColumnRef column) {
        LeafVector limit = threshold;
        SortableValue value = limit == null ? null : limit.sortableValue(0);
        if (limit == null || (value == null && !key.nullsFirst())) {
            return Filter.all();
        }
        List<ValueSet> sets = new ArrayList<>();
        if (value != null) {
            sets.add(
                    key.descending()
                            ? ValueSet.atLeast(value)
                            : ValueSet.greaterThan(value).complement());
        }
        if (key.isZero(limit, 0)) {
            sets.add(ValueSet.between(SortableValue.of(-1), SortableValue.of(0)));
        }

        return Filter.or(List.of(
                Filter.in(column, ValueSet.union(sets)), key.nullsFirst() ? Filter.isNull(column) : Filter.none()));
    }

    private boolean passes(LeafVector values, int i) {
        LeafVector limit = threshold;
        return limit == null || key.compare(values, i, limit, 0) <= 0;
    }
}
