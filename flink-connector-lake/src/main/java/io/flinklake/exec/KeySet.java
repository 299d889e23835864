package io.flinklake.exec;

import static java.util.Objects.requireNonNull;

import io.flinklake.expr.RowFilter;
import io.flinklake.expr.ValueTest;
import io.flinklake.hash.Hashes;
import io.flinklake.hash.LongRange;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The values of one key column of a join's side, as a test that passes at least the values that equal one of them. */
public final class KeySet {
    /** Longs get one bit each if they span at most this many. Other values are hashed into a bloom filter. */
    private static final long MOST_EXACT_BITS = 1 << 26;

    private static final int BITS_PER_VALUE = 16;

    private final LeafVector values;
    private final boolean matchesNull;
    private final @Nullable LongRange exact;
    private final long[] bits;
    private final int shift;

    /** @param values distinct, and not changed afterwards */
    KeySet(LeafVector values, boolean nullEqualsNull) {
        this.values = values;
        this.matchesNull = nullEqualsNull && values.mayHoldNull();
        LongRange range = values instanceof LongVector longs ? LongRange.of(longs) : null;
        long hashedBits = Math.max(1 << 12, Long.highestOneBit(2L * BITS_PER_VALUE * values.size()));
        this.exact = range != null && !range.isEmpty() && range.isNarrowerThan(Math.max(hashedBits, MOST_EXACT_BITS))
                ? range
                : null;
        this.shift = Long.numberOfLeadingZeros(hashedBits) + 1;
        this.bits = new long[(int) ((exact == null ? hashedBits : exact.max() - exact.min()) / Long.SIZE) + 1];
        for (int i = 0; i < values.size(); i++) {
            if (!values.isNullAt(i)) {
                long bit = exact == null ? hashedBit(values, i) : ((LongVector) values).getLong(i) - exact.min();
                bits[(int) (bit >>> 6)] |= 1L << bit;
            }
        }
    }

    public boolean matchesNull() {
        return matchesNull;
    }

    /** The values that are not NULL if there are at most {@code most}, and otherwise the range that they span. */
    public ValueSet toValueSet(long most) {
        if (values.size() <= most) {
            return ValueSet.of(IntStream.range(0, values.size())
                    .filter(i -> !values.isNullAt(i))
                    .mapToObj(i -> requireNonNull(values.sortableValue(i)))
                    .toList());
        }
        if (exact != null) {
            return ValueSet.between(SortableValue.of(exact.min()), SortableValue.of(exact.max()));
        }
        int min = -1;
        int max = -1;
        for (int i = 0; i < values.size(); i++) {
            if (!values.isNullAt(i)) {
                min = min < 0 || values.compare(i, min) < 0 ? i : min;
                max = max < 0 || values.compare(i, max) > 0 ? i : max;
            }
        }
        return min < 0
                ? ValueSet.NONE
                : ValueSet.between(
                        requireNonNull(values.sortableValue(min)), requireNonNull(values.sortableValue(max)));
    }

    /** A test for one thread, which gives the positions of the values that pass. */
    public Function<LeafVector, int[]> newTest() {
        ValueTest hashed = new ValueTest((column, passes) -> {
            for (int i = 0; i < passes.length; i++) {
                long bit = hashedBit(column, i);
                passes[i] = (bits[(int) (bit >>> 6)] >>> bit & 1) != 0;
            }
        });
        return column -> {
            LongVector passes = exact == null ? hashed.apply(column) : inRange((LongVector) column, exact);
            for (int i = 0; column.mayHoldNull() && i < column.size(); i++) {
                passes.values()[i] = !column.isNullAt(i) ? passes.getLong(i) : matchesNull ? 1 : 0;
            }
            return RowFilter.trueAt(new LongVector(passes.values(), column.size(), null));
        };
    }

    private LongVector inRange(LongVector column, LongRange range) {
        long[] keys = column.values();
        long[] passes = new long[column.size()];
        long min = range.min();
        long max = range.max();
        for (int i = 0; i < passes.length; i++) {
            if (keys[i] >= min && keys[i] <= max) {
                long bit = keys[i] - min;
                passes[i] = bits[(int) (bit >>> 6)] >>> bit & 1;
            }
        }
        return new LongVector(passes, passes.length, null);
    }

    private long hashedBit(LeafVector column, int i) {
        return (column instanceof LongVector longs ? Hashes.of(longs.getLong(i)) : Hashes.of((BytesVector) column, i))
                >>> shift;
    }
}
