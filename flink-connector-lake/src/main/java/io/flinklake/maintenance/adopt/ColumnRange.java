package io.flinklake.maintenance.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.predicate.ZoneMap;
import io.flinklake.value.SortableValue;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * The null count and bounds that a footer proves for one column of a whole file. No value lies outside the bounds.
 *
 * @param nulls negative if unknown
 * @param lower null if unknown, and then so is {@code upper}
 */
record ColumnRange(
        long nulls, @Nullable SortableValue lower, @Nullable SortableValue upper) {
    /**
     * The types that get no bounds. Footers leave NaN out of bounds, and Iceberg's Java library orders UUIDs
     * differently from Parquet.
     */
    private static final Set<Type.TypeID> UNBOUNDED = Set.of(Type.TypeID.FLOAT, Type.TypeID.DOUBLE, Type.TypeID.UUID);

    static ColumnRange of(FileBinding.Leaf leaf, List<ZoneMap> zones) {
        Type.TypeID type = leaf.field().type().typeId();
        boolean bounded = !UNBOUNDED.contains(type);
        long nulls = 0;
        SortableValue lower = null;
        SortableValue upper = null;
        for (ZoneMap zone : zones) {
            ZoneMap.Column column = zone.column(leaf.column());
            if (column.nullCount() < 0 || column.nullCount() > zone.rowCount()) {
                // Drop the bounds too: without a null count, a reader may assume that they hold for every row.
                return new ColumnRange(-1, null, null);
            }
            nulls += column.nullCount();
            SortableValue min = column.bounds().lower();
            SortableValue max = column.bounds().upper();
            if (min != null && max != null && min.compareTo(max) <= 0) {
                lower = lower == null || min.compareTo(lower) < 0 ? min : lower;
                upper = upper == null || max.compareTo(upper) > 0 ? max : upper;
            } else if (column.nullCount() < zone.rowCount()) {
                bounded = false;
            }
        }
        bounded &= type != Type.TypeID.STRING || (isText(lower) && isText(upper));
        return bounded ? new ColumnRange(nulls, lower, upper) : new ColumnRange(nulls, null, null);
    }

    /** Whether a bound is valid UTF-8. A writer may have truncated it in the middle of a character. */
    private static boolean isText(@Nullable SortableValue key) {
        return key != null && Arrays.equals(new String(key.asBytes(), UTF_8).getBytes(UTF_8), key.asBytes());
    }
}
