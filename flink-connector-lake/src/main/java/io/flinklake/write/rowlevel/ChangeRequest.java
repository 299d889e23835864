package io.flinklake.write.rowlevel;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a DELETE, UPDATE or MERGE does with each row that its query yields.
 *
 * @param values the DDL's columns that get new values, in the order in which the query's rows hold them
 * @param actions the possible actions. Each row of the query selects one by its index
 */
public record ChangeRequest(StatementKind statement, RowType values, List<Action> actions) implements Serializable {
    /**
     * One way to change a row, or to add one.
     *
     * @param assigned the positions in {@code values} of the columns that this action sets
     */
    public record Action(StatementKind kind, Set<Integer> assigned) implements Serializable {}

    public boolean has(StatementKind kind) {
        return actions.stream().anyMatch(action -> action.kind() == kind);
    }
}
