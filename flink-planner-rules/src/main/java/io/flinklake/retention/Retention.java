package io.flinklake.retention;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Describes which frozen rows an operator keeps. The planner derives it, and {@link RetainingOperator} applies it.
 *
 * @param closedBy the column that closes keys, or null if keys stay open. Once all rows that a key has had are frozen
 *     by this column, no further row can have that key, and all its state is dropped
 * @param tables the tables whose waterlines the operator relies on, for messages
 * @param dropsLate whether a late row is counted and dropped; otherwise it fails the job
 */
public record Retention(List<RowList> lists, @Nullable TimeColumn closedBy, List<String> tables, boolean dropsLate)
        implements Serializable {
    /** Identifies these rules in savepoints. State pruned by other rules may lack rows, so it must not be restored. */
    String layout() {
        return lists.stream().map(RowList::layout).toList()
                + (closedBy == null ? "" : " closed by " + closedBy.layout());
    }
}
