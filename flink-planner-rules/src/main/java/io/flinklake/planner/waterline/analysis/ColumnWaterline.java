package io.flinklake.planner.waterline.analysis;

import io.flinklake.retention.TimeColumn;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

/**
 * The waterline of one column of a plan node. After a watermark, every added or removed row has a value that, with the
 * lag added, is greater than that watermark.
 *
 * @param exact whether the value gives a row's exact time, and not only its time bucket
 * @param keys unique keys of the node: once a row is frozen, no other row can have the same values in these columns
 */
public record ColumnWaterline(
        TimeColumn.Form form, long lag, boolean exact, Set<ImmutableBitSet> keys, Set<WaterlineGuarantee> guarantees) {
    /** Returns the waterline of the column on which a table declares its guarantee. */
    public static ColumnWaterline of(WaterlineGuarantee guarantee, Set<ImmutableBitSet> keys) {
        return new ColumnWaterline(TimeColumn.Form.TIMESTAMP, 0, true, keys, Set.of(guarantee));
    }

    public ColumnWaterline plus(long millis) {
        return new ColumnWaterline(form, lag - millis, exact, keys, guarantees);
    }

    /** Returns the waterline after rounding the value to buckets of at most this length. */
    public ColumnWaterline floored(long millis) {
        return new ColumnWaterline(form, lag + millis - 1, exact && millis == 1, keys, guarantees);
    }

    ColumnWaterline as(TimeColumn.Form other) {
        return new ColumnWaterline(other, lag, exact, keys, guarantees);
    }

    /**
     * Returns the waterline for rows that also change when the rows of another column do, as in a join. Those other
     * rows freeze up to {@code millis} later.
     */
    public ColumnWaterline heldBack(long millis, ColumnWaterline other) {
        return new ColumnWaterline(form, lag + Math.max(0, millis), exact, keys, both(guarantees, other.guarantees));
    }

    /** Returns the waterline of a union of the two columns, or null if their forms differ. */
    public @Nullable ColumnWaterline merge(ColumnWaterline other) {
        return form != other.form
                ? null
                : new ColumnWaterline(
                        form,
                        Math.max(lag, other.lag),
                        exact && other.exact,
                        Set.of(),
                        both(guarantees, other.guarantees));
    }

    /** Returns the waterline with its keys mapped to new column positions. A removed column maps to a negative one. */
    public ColumnWaterline renumbered(IntUnaryOperator mapping) {
        Set<ImmutableBitSet> moved = keys.stream()
                .map(key -> key.asList().stream().map(mapping::applyAsInt).toList())
                .filter(key -> key.stream().allMatch(field -> field >= 0))
                .map(ImmutableBitSet::of)
                .collect(Collectors.toSet());
        return new ColumnWaterline(form, lag, exact, moved, guarantees);
    }

    /** Whether this is the unmodified time column of exactly one table's guarantee. */
    public boolean isGuaranteedColumn() {
        return exact && lag == 0 && form == TimeColumn.Form.TIMESTAMP && guarantees.size() == 1;
    }

    TimeColumn at(int field) {
        return new TimeColumn(field, form, lag);
    }

    private static Set<WaterlineGuarantee> both(Set<WaterlineGuarantee> first, Set<WaterlineGuarantee> second) {
        return Stream.concat(first.stream(), second.stream()).collect(Collectors.toSet());
    }
}
