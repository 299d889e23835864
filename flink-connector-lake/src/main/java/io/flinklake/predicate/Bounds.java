package io.flinklake.predicate;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * What statistics promise of one column in a group of rows. They may promise too little, never too much.
 *
 * @param lower no value but NaN is less; null if unknown
 * @param upper no value but NaN is greater; null if unknown
 */
public record Bounds(
        @Nullable SortableValue lower,
        @Nullable SortableValue upper,
        boolean mayHoldValue,
        boolean mayHoldNull,
        boolean mayHoldNan) {
    public static final Bounds UNKNOWN = new Bounds(null, null, true, true, true);
    public static final Bounds ONLY_NULLS = new Bounds(null, null, false, true, false);

    /** The bounds of a column that holds one value, or NULL, in every row. */
    public static Bounds constant(@Nullable SortableValue value) {
        return value == null ? ONLY_NULLS : new Bounds(value, value, true, false, false);
    }

    /** Bounds from the minimum and maximum that some writer stored, with the faults that writers have allowed for. */
    public static Bounds stored(
            LogicalType type, @Nullable SortableValue min, @Nullable SortableValue max, boolean mayHoldNull) {
        SortableValue nan = SortableValues.nan(type);
        if (min == null || max == null || min.compareTo(max) > 0 || max.equals(nan)) {
            return new Bounds(null, null, true, mayHoldNull, true);
        }
        if (nan == null) {
            return new Bounds(min, max, true, mayHoldNull, false);
        }
        // The keys of -0.0 and 0.0 are -1 and 0, and either may stand for both.
        return new Bounds(
                min.asLong() == 0 ? SortableValue.of(-1) : min,
                max.asLong() == -1 ? SortableValue.of(0) : max,
                true,
                mayHoldNull,
                true);
    }

    public Bounds withoutNan() {
        return new Bounds(lower, upper, mayHoldValue, mayHoldNull, false);
    }
}
