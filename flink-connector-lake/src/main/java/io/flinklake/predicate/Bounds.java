package io.flinklake.predicate;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * What statistics guarantee about one column in a group of rows. Bounds may be wider than the data, never narrower.
 *
 * @param lower no value is less than this, NaN aside; null if unknown
 * @param upper no value is greater than this, NaN aside; null if unknown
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

    /**
     * Builds bounds from a stored minimum and maximum, allowing for common mistakes of writers. It ignores reversed
     * bounds and a maximum of NaN, and assumes that NaN may have been left out.
     */
    public static Bounds stored(
            LogicalType type, @Nullable SortableValue min, @Nullable SortableValue max, boolean mayHoldNull) {
        SortableValue nan = SortableValues.nan(type);
        if (min == null || max == null || min.compareTo(max) > 0 || max.equals(nan)) {
            return new Bounds(null, null, true, mayHoldNull, true);
        }
        if (nan == null) {
            return new Bounds(min, max, true, mayHoldNull, false);
        }
        // Writers may store either zero for both, so widen to cover -0.0 and 0.0 (sortable values -1 and 0).
        return new Bounds(
                min.asLong() == 0 ? SortableValue.of(-1) : min,
                max.asLong() == -1 ? SortableValue.of(0) : max,
                true,
                mayHoldNull,
                true);
    }

    /** Orders bounds by their greatest value, downwards, or by their least, upwards. Those without one come last. */
    public static Comparator<Bounds> extremeFirst(boolean greatest) {
        return greatest
                ? Comparator.comparing(Bounds::upper, Comparator.nullsLast(Comparator.reverseOrder()))
                : Comparator.comparing(Bounds::lower, Comparator.nullsLast(Comparator.naturalOrder()));
    }

    /** The bounds of this group of rows and another together. */
    public Bounds union(Bounds other) {
        Bounds a = mayHoldValue ? this : other;
        Bounds b = other.mayHoldValue ? other : this;
        return new Bounds(
                a.lower == null || b.lower == null ? null : Collections.min(List.of(a.lower, b.lower)),
                a.upper == null || b.upper == null ? null : Collections.max(List.of(a.upper, b.upper)),
                a.mayHoldValue,
                mayHoldNull || other.mayHoldNull,
                mayHoldNan || other.mayHoldNan);
    }

    public Bounds withoutNan() {
        return new Bounds(lower, upper, mayHoldValue, mayHoldNull, false);
    }
}
