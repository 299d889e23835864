package io.flinklake.planner.waterline.analysis;

import io.flinklake.retention.TimeColumn;
import java.util.Collections;
import java.util.Comparator;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

/**
 * The waterlines of one plan node's columns.
 *
 * @param computed set if the table's time is a computed column that the plan has not evaluated yet, and so is only an
 *     expression over this node's columns
 */
public record Waterlines(
        SortedMap<Integer, ColumnWaterline> columns,
        @Nullable Computed computed) {
    public static final Waterlines NONE = new Waterlines(Collections.emptySortedMap(), null);

    public record Computed(RexNode expression, ColumnWaterline waterline) {}

    /** One column with its waterline. */
    public record Column(int field, ColumnWaterline waterline) {
        public TimeColumn time() {
            return waterline.at(field);
        }
    }

    /**
     * Builds a node's waterlines by calling the function for each column. It returns null for one without a waterline.
     */
    public static Waterlines of(RelNode node, IntFunction<@Nullable ColumnWaterline> column) {
        SortedMap<Integer, ColumnWaterline> found = new TreeMap<>();
        for (int field = 0; field < node.getRowType().getFieldCount(); field++) {
            ColumnWaterline waterline = column.apply(field);
            if (waterline != null) {
                found.put(field, waterline);
            }
        }
        return new Waterlines(found, null);
    }

    public @Nullable ColumnWaterline get(int field) {
        return columns.get(field);
    }

    /** The column by which rows freeze the soonest; null if there is none. */
    public @Nullable Column finest() {
        return finest(column -> true);
    }

    /**
     * Returns the column that closes the groups of this key: once it is frozen, no further row can join the group.
     * Returns null if the groups stay open.
     */
    public @Nullable Column closing(ImmutableBitSet key) {
        return finest(column -> closes(column.field(), key));
    }

    public boolean closes(int field, ImmutableBitSet key) {
        ColumnWaterline waterline = columns.get(field);
        return waterline != null && (key.get(field) || waterline.keys().stream().anyMatch(key::contains));
    }

    public @Nullable Column finest(Predicate<Column> test) {
        return columns.entrySet().stream()
                .map(column -> new Column(column.getKey(), column.getValue()))
                .filter(test)
                .min(Comparator.comparing((Column column) -> !column.waterline().exact())
                        .thenComparingLong(column -> Math.abs(column.waterline().lag())))
                .orElse(null);
    }
}
