package io.flinklake.retention;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an operator keeps behind the waterline. The planner derives it, and {@link RetainingOperator} applies it.
 *
 * @param closedBy once every row that a key has had is frozen by this column, no further row has that key, and all its
 *     state goes; null if keys stay open
 * @param tables those whose waterlines it relies on, for messages
 * @param dropsLate whether a late row is counted and dropped; otherwise it fails the job
 */
public record Retention(List<RowList> lists, @Nullable TimeColumn closedBy, List<String> tables, boolean dropsLate)
        implements Serializable {
    /** State that was kept under other rules lacks rows, so it must not be restored. */
    String layout() {
        return lists.stream().map(RowList::layout).toList()
                + (closedBy == null ? "" : " closed by " + closedBy.layout());
    }
}
