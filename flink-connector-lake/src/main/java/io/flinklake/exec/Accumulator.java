package io.flinklake.exec;

import io.flinklake.expr.Decimals;
import io.flinklake.expr.NumericCasts;
import io.flinklake.hash.EntryCache;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Holds one call's result for each group. Values are taken in row order, so sums round as Flink's do. */
abstract class Accumulator {
    final Aggregate.Call call;
    private int capacity;

    private Accumulator(Aggregate.Call call) {
        this.call = call;
    }

    static Accumulator of(Aggregate.Call call) {
        boolean isReal = call.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
        return switch (call.function()) {
            case COUNT -> new Count(call);
            case SUM, SUM0, SUM_OF_SUMS -> isReal ? new RealSum(call) : new ExactSum(call);
            case MIN, MAX -> SortableValues.areBytes(call.type()) ? new BytesExtreme(call) : new LongExtreme(call);
        };
    }

    /** Adds entry i of the values to group {@code groups[i]}. */
    final void add(LeafVector values, int[] groups, int groupCount) {
        makeRoom(groupCount);
        accumulate(values, groups, groupCount == 1 && !values.mayHoldNull() && groups.length > 0);
    }

    final LeafVector results(int[] groups, int groupCount) {
        makeRoom(groupCount);
        return results(groups);
    }

    abstract LeafVector results(int[] groups);

    long heapSize() {
        return (Long.BYTES + 1L) * capacity;
    }

    abstract void resize(int groups);

    /** @param isPlain whether there is one group, some value and no NULL */
    abstract void accumulate(LeafVector values, int[] groups, boolean isPlain);

    /** Sets the results of groups without a value to NULL, unless the function gives them a number. */
    final LeafVector withNulls(LeafVector results, int[] groups, boolean[] seen) {
        boolean isZeroIfEmpty =
                call.function() == Aggregate.Function.SUM0 || call.function() == Aggregate.Function.SUM_OF_SUMS;
        for (int i = 0; !isZeroIfEmpty && i < groups.length; i++) {
            if (!seen[groups[i]]) {
                results.setNull(i);
            }
        }
        return results;
    }

    private void makeRoom(int groupCount) {
        if (groupCount > capacity) {
            capacity = Math.max(groupCount, capacity + capacity / 2);
            resize(capacity);
        }
    }

    private static LongVector take(long[] values, int[] groups) {
        return new LongVector(values, values.length, null).take(groups, groups.length);
    }

    private static final class Count extends Accumulator {
        private long[] counts = {};

        Count(Aggregate.Call call) {
            super(call);
        }

        @Override
        void resize(int groups) {
            counts = Arrays.copyOf(counts, groups);
        }

        @Override
        void accumulate(LeafVector values, int[] groups, boolean isPlain) {
            boolean[] nulls = values.nullFlags();
            long[] totals = counts;
            if (isPlain) {
                totals[0] += groups.length;
                return;
            }
            for (int i = 0; i < groups.length; i++) {
                totals[groups[i]] += nulls != null && nulls[i] ? 0 : 1;
            }
        }

        @Override
        LeafVector results(int[] groups) {
            return take(counts, groups);
        }
    }

    /** Sums in one long for each group. Integers wrap around, whereas a decimal's overflow is carried in a map. */
    private static final class ExactSum extends Accumulator {
        private static final int EXCESS_BYTES = 160;

        /** So large that no values bring a sum back into range. */
        private static final BigDecimal OVERFLOWN = BigDecimal.TEN.pow(2 * DecimalType.MAX_PRECISION);

        private final boolean wraps;
        private final Map<Integer, BigDecimal> excess = new HashMap<>();
        private long[] sums = {};
        private boolean[] seen = {};

        ExactSum(Aggregate.Call call) {
            super(call);
            wraps = !call.type().is(LogicalTypeRoot.DECIMAL);
        }

        @Override
        void resize(int groups) {
            sums = Arrays.copyOf(sums, groups);
            seen = Arrays.copyOf(seen, groups);
        }

        @Override
        void accumulate(LeafVector values, int[] groups, boolean isPlain) {
            for (int i = 0;
                    call.function() == Aggregate.Function.SUM_OF_SUMS && values.mayHoldNull() && i < groups.length;
                    i++) {
                if (values.isNullAt(i)) {
                    excess.put(groups[i], OVERFLOWN);
                }
            }
            if (!(Decimals.narrow(values) instanceof LongVector narrow)) {
                accumulateWide(values, groups);
                return;
            }
            long[] numbers = narrow.values();
            boolean[] nulls = narrow.nullFlags();
            long[] totals = sums;
            boolean[] any = seen;
            if (isPlain && wraps) {
                long total = 0;
                for (int i = 0; i < groups.length; i++) {
                    total += numbers[i];
                }
                totals[0] += total;
                any[0] = true;
                return;
            }
            for (int i = 0; i < groups.length; i++) {
                if (nulls == null || !nulls[i]) {
                    int group = groups[i];
                    long before = totals[group];
                    long after = before + numbers[i];
                    if (((before ^ after) & (numbers[i] ^ after)) < 0 && !wraps) {
                        excess.merge(
                                group, BigDecimal.valueOf(before, SortableValues.scale(call.type())), BigDecimal::add);
                        after = numbers[i];
                    }
                    totals[group] = after;
                    any[group] = true;
                }
            }
        }

        private void accumulateWide(LeafVector values, int[] groups) {
            for (int i = 0; i < groups.length; i++) {
                if (!values.isNullAt(i)) {
                    int group = groups[i];
                    BigDecimal total = total(group)
                            .add(Decimals.toBigDecimal(
                                    values, i, call.argument().type()));
                    // Flink's SUM becomes NULL when it overflows, and starts again with the next value. Its AVG stays
                    // NULL.
                    seen[group] = total.precision() <= DecimalType.MAX_PRECISION;
                    sums[group] = 0;
                    excess.put(
                            group,
                            seen[group]
                                    ? total
                                    : call.function() == Aggregate.Function.SUM ? BigDecimal.ZERO : OVERFLOWN);
                }
            }
        }

        @Override
        LeafVector results(int[] groups) {
            LongVector totals = take(sums, groups);
            if (wraps) {
                NumericCasts.wrap(totals.values(), call.type());
            }
            if (excess.isEmpty()) {
                return withNulls(totals, groups, seen);
            }
            LeafVector wide = LeafVector.empty(call.type(), groups.length);
            for (int group : groups) {
                wide.append(Decimals.toSortableValue(total(group), call.type()));
            }
            return withNulls(wide, groups, seen);
        }

        @Override
        long heapSize() {
            return super.heapSize() + (long) EXCESS_BYTES * excess.size();
        }

        private BigDecimal total(int group) {
            return BigDecimal.valueOf(sums[group], SortableValues.scale(call.type()))
                    .add(excess.getOrDefault(group, BigDecimal.ZERO));
        }
    }

    private static final class RealSum extends Accumulator {
        private double[] sums = {};
        private boolean[] seen = {};

        RealSum(Aggregate.Call call) {
            super(call);
        }

        /** Starts each SUM at -0.0, the identity of addition, because Flink's SUM starts with its first value. */
        @Override
        void resize(int groups) {
            int old = sums.length;
            sums = Arrays.copyOf(sums, groups);
            seen = Arrays.copyOf(seen, groups);
            Arrays.fill(sums, old, groups, call.function() == Aggregate.Function.SUM ? -0.0 : 0.0);
        }

        @Override
        void accumulate(LeafVector values, int[] groups, boolean isPlain) {
            double[] numbers = NumericCasts.toDoubles(values, call.argument().type());
            boolean[] nulls = values.nullFlags();
            boolean isFloat = call.type().is(LogicalTypeRoot.FLOAT);
            double[] totals = sums;
            if (isPlain && !isFloat) {
                double total = totals[0];
                for (double number : numbers) {
                    total += number;
                }
                totals[0] = total;
                seen[0] = true;
                return;
            }
            for (int i = 0; i < groups.length; i++) {
                if (nulls == null || !nulls[i]) {
                    double sum = totals[groups[i]] + numbers[i];
                    totals[groups[i]] = isFloat ? (float) sum : sum;
                    seen[groups[i]] = true;
                }
            }
        }

        @Override
        LeafVector results(int[] groups) {
            long[] keys = new long[groups.length];
            NumericCasts.fromDoubles(
                    Arrays.stream(groups).mapToDouble(group -> sums[group]).toArray(), call.type(), keys);
            return withNulls(new LongVector(keys, keys.length, null), groups, seen);
        }
    }

    /** As in Flink, the first value stays until another beats it, so a NaN that comes first is never replaced. */
    private static final class LongExtreme extends Accumulator {
        private long[] best = {};
        private boolean[] seen = {};

        LongExtreme(Aggregate.Call call) {
            super(call);
        }

        @Override
        void resize(int groups) {
            best = Arrays.copyOf(best, groups);
            seen = Arrays.copyOf(seen, groups);
        }

        @Override
        void accumulate(LeafVector values, int[] groups, boolean isPlain) {
            long[] keys = ((LongVector) values).values();
            boolean[] nulls = values.nullFlags();
            boolean isMin = call.function() == Aggregate.Function.MIN;
            for (int i = 0; i < groups.length; i++) {
                int group = groups[i];
                if ((nulls == null || !nulls[i])
                        && (!seen[group]
                                || ((isMin ? keys[i] < best[group] : keys[i] > best[group])
                                        && differ(keys[i], best[group])))) {
                    best[group] = keys[i];
                    seen[group] = true;
                }
            }
        }

        @Override
        LeafVector results(int[] groups) {
            return withNulls(take(best, groups), groups, seen);
        }

        /** Whether Java finds one of two values less than the other, given that their sortable forms differ. */
        private boolean differ(long a, long b) {
            return switch (call.type().getTypeRoot()) {
                case DOUBLE -> Math.abs(SortableValues.toDouble(a) - SortableValues.toDouble(b)) > 0;
                case FLOAT -> Math.abs(SortableValues.toFloat(a) - SortableValues.toFloat(b)) > 0;
                default -> true;
            };
        }
    }

    private static final class BytesExtreme extends Accumulator {
        /** Each new minimum or maximum is appended here, and {@link #entries} points at each group's latest. */
        private BytesVector best = new BytesVector(16);

        private int[] entries = {};
        private boolean[] seen = {};

        /** For each entry of the dictionary, the last group that it was tried in, plus one. */
        private final EntryCache tried = new EntryCache();

        BytesExtreme(Aggregate.Call call) {
            super(call);
            best.append(null);
        }

        @Override
        void resize(int groups) {
            entries = Arrays.copyOf(entries, groups);
            seen = Arrays.copyOf(seen, groups);
        }

        @Override
        void accumulate(LeafVector column, int[] groups, boolean isPlain) {
            BytesVector values = (BytesVector) Decimals.sortable(column, call.type());
            int sign = call.function() == Aggregate.Function.MIN ? 1 : -1;
            int[] lastGroups = tried.of(values);
            // Go backwards if the last value beats the first. Otherwise sorted input would append every row.
            int last = groups.length - 1;
            boolean backwards = last > 0 && sign * values.compare(0, last) > 0;
            for (int step = 0; step <= last; step++) {
                int i = backwards ? last - step : step;
                int group = groups[i];
                if (values.isNullAt(i) || (lastGroups != null && lastGroups[values.ids()[i]] == group + 1)) {
                    continue;
                }
                if (lastGroups != null) {
                    lastGroups[values.ids()[i]] = group + 1;
                }
                if (!seen[group] || sign * best.compare(entries[group], values, i) > 0) {
                    seen[group] = true;
                    entries[group] = best.size();
                    best.append(values.data(), values.start(i), values.length(i));
                }
            }
            if (best.size() > 2 * entries.length + 2) {
                dropReplaced();
            }
        }

        @Override
        LeafVector results(int[] groups) {
            return withNulls(
                    best.take(Arrays.stream(groups).map(group -> entries[group]).toArray(), groups.length),
                    groups,
                    seen);
        }

        @Override
        long heapSize() {
            return super.heapSize() + best.heapSize();
        }

        private void dropReplaced() {
            BytesVector current = best.take(entries, entries.length);
            best = new BytesVector(entries.length + 1);
            best.append(null);
            best.appendCopy(current);
            Arrays.setAll(entries, group -> seen[group] ? group + 1 : 0);
        }
    }
}
