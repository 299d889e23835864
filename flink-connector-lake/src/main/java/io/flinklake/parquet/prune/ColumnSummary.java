package io.flinklake.parquet.prune;

import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import org.jspecify.annotations.Nullable;

/**
 * COUNT, MIN and MAX of a column in some rows.
 *
 * @param count the number of non-NULL values. If it is 0, or only the count was asked for, min and max are null
 */
public record ColumnSummary(
        long count, @Nullable SortableValue min, @Nullable SortableValue max) {
    public static final ColumnSummary EMPTY = new ColumnSummary(0, null, null);

    public static ColumnSummary of(LeafVector values) {
        int count = 0;
        int min = -1;
        int max = -1;
        for (int i = 0; i < values.size(); i++) {
            if (!values.isNullAt(i)) {
                min = count == 0 || values.compare(i, min) < 0 ? i : min;
                max = count == 0 || values.compare(i, max) > 0 ? i : max;
                count++;
            }
        }
        return count == 0 ? EMPTY : new ColumnSummary(count, values.sortableValue(min), values.sortableValue(max));
    }

    public ColumnSummary plus(ColumnSummary other) {
        if (min == null || max == null) {
            return other;
        }
        if (other.min == null || other.max == null) {
            return this;
        }
        return new ColumnSummary(
                count + other.count,
                min.compareTo(other.min) <= 0 ? min : other.min,
                max.compareTo(other.max) >= 0 ? max : other.max);
    }
}
