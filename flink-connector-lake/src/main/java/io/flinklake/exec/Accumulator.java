package io.flinklake.exec;

import io.flinklake.exec.Aggregation.Partial;
import io.flinklake.expr.Decimals;
import io.flinklake.expr.TermValues;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Holds one aggregate's partial result for each group. Sums add values in row order, so they round as Flink's do. */
abstract class Accumulator {
    /** An approximate upper bound on the heap bytes per group, not counting the value of a MIN or MAX. */
    static final int GROUP_BYTES = 32;

    final Partial partial;

    /** The number of non-NULL values in each group. */
    long[] counts = {};

    private Accumulator(Partial partial) {
        this.partial = partial;
    }

    static Accumulator of(Partial partial) {
        return switch (partial.function()) {
            case COUNT -> new Count(partial);
            case MIN, MAX -> new Extreme(partial);
            case SUM, SUM0 ->
                switch (partial.type().getTypeRoot()) {
                    case FLOAT, DOUBLE -> new RealSum(partial);
                    default -> new ExactSum(partial);
                };
        };
    }

    /** Adds entry i of the values to group {@code groups[i]}. */
    final void add(LeafVector values, int[] groups, int groupCount) {
        if (groupCount > counts.length) {
            counts = Arrays.copyOf(counts, Math.max(groupCount, 2 * counts.length));
            resize(counts.length);
        }
        accumulate(values, groups);
    }

    final LeafVector results(int groupCount) {
        LeafVector results = LeafVector.empty(partial.type(), groupCount);
        boolean isNullIfEmpty =
                partial.function() != Aggregation.Function.COUNT && partial.function() != Aggregation.Function.SUM0;
        for (int group = 0; group < groupCount; group++) {
            results.append(isNullIfEmpty && counts[group] == 0 ? null : result(group));
        }
        return results;
    }

    long heapSize() {
        return (long) GROUP_BYTES * counts.length;
    }

    void resize(int groups) {}

    abstract void accumulate(LeafVector values, int[] groups);

    abstract @Nullable SortableValue result(int group);

    private static final class Count extends Accumulator {
        Count(Partial partial) {
            super(partial);
        }

        @Override
        void accumulate(LeafVector values, int[] groups) {
            for (int i = 0; i < groups.length; i++) {
                counts[groups[i]] += values.isNullAt(i) ? 0 : 1;
            }
        }

        @Override
        SortableValue result(int group) {
            return SortableValue.of(counts[group]);
        }
    }

    /**
     * Sums integers or decimals in one long per group. A decimal's overflow is carried in a map, whereas integers wrap
     * around.
     */
    private static final class ExactSum extends Accumulator {
        private final boolean wraps;
        private final Map<Integer, BigInteger> excess = new HashMap<>();
        private long[] sums = {};

        ExactSum(Partial partial) {
            super(partial);
            wraps = !partial.type().is(LogicalTypeRoot.DECIMAL);
        }

        @Override
        void resize(int groups) {
            sums = Arrays.copyOf(sums, groups);
        }

        @Override
        void accumulate(LeafVector values, int[] groups) {
            long[] longs = values instanceof LongVector narrow ? narrow.values() : null;
            for (int i = 0; i < groups.length; i++) {
                if (values.isNullAt(i)) {
                    continue;
                }
                int group = groups[i];
                counts[group]++;
                if (longs == null) {
                    excess.merge(group, Decimals.unscaled(values, i), BigInteger::add);
                    continue;
                }
                long before = sums[group];
                long after = before + longs[i];
                if (!wraps && ((before ^ after) & (longs[i] ^ after)) < 0) {
                    excess.merge(group, BigInteger.valueOf(before), BigInteger::add);
                    after = longs[i];
                }
                sums[group] = after;
            }
        }

        @Override
        @Nullable
        SortableValue result(int group) {
            if (wraps) {
                return SortableValue.of(sums[group]);
            }
            BigInteger sum = excess.getOrDefault(group, BigInteger.ZERO).add(BigInteger.valueOf(sums[group]));
            return Decimals.toSortableValue(sum, partial.type());
        }

        @Override
        long heapSize() {
            return super.heapSize() + 128L * excess.size();
        }
    }

    private static final class RealSum extends Accumulator {
        private final boolean single;
        private double[] sums = {};

        RealSum(Partial partial) {
            super(partial);
            single = partial.type().is(LogicalTypeRoot.FLOAT);
        }

        /** Starts each SUM at -0.0, the identity of addition, because Flink's SUM starts with its first value. */
        @Override
        void resize(int groups) {
            int old = sums.length;
            sums = Arrays.copyOf(sums, groups);
            Arrays.fill(sums, old, groups, partial.function() == Aggregation.Function.SUM ? -0.0 : 0.0);
        }

        @Override
        void accumulate(LeafVector values, int[] groups) {
            double[] numbers =
                    TermValues.toDoubles((LongVector) values, partial.argument().type(), groups.length);
            for (int i = 0; i < groups.length; i++) {
                if (!values.isNullAt(i)) {
                    int group = groups[i];
                    counts[group]++;
                    double sum = sums[group] + numbers[i];
                    sums[group] = single ? (float) sum : sum;
                }
            }
        }

        @Override
        SortableValue result(int group) {
            return SortableValue.of(
                    single ? SortableValues.ofFloat((float) sums[group]) : SortableValues.ofDouble(sums[group]));
        }
    }

    private static final class Extreme extends Accumulator {
        private final int sign;

        /** Each new minimum or maximum is appended here, and {@link #entries} points at each group's latest. */
        private LeafVector best;

        private int[] entries = {};

        Extreme(Partial partial) {
            super(partial);
            sign = partial.function() == Aggregation.Function.MIN ? 1 : -1;
            best = LeafVector.empty(partial.type(), 16);
        }

        @Override
        void resize(int groups) {
            entries = Arrays.copyOf(entries, groups);
        }

        @Override
        void accumulate(LeafVector values, int[] groups) {
            // Go backwards if the last value beats the first. Otherwise sorted input would append every row.
            int last = groups.length - 1;
            boolean backwards = sign * values.compare(0, values, last) > 0;
            for (int step = 0; step <= last; step++) {
                int i = backwards ? last - step : step;
                int group = groups[i];
                if (!values.isNullAt(i)
                        && (counts[group]++ == 0 || sign * best.compare(entries[group], values, i) > 0)) {
                    entries[group] = best.size();
                    best.append(values.sortableValue(i));
                }
            }
            if (best.size() > 2 * entries.length) {
                best = results(entries.length);
                Arrays.setAll(entries, group -> group);
            }
        }

        @Override
        @Nullable
        SortableValue result(int group) {
            return best.sortableValue(entries[group]);
        }

        @Override
        long heapSize() {
            return super.heapSize() + best.heapSize();
        }
    }
}
