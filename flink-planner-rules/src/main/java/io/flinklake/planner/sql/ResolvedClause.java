package io.flinklake.planner.sql;

import io.flinklake.planner.sql.ChangeStatement.Clause;
import io.flinklake.write.rowlevel.StatementKind;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A clause whose values are matched to the target's columns.
 *
 * @param values by the column's position among the target's physical columns
 */
record ResolvedClause(Clause clause, Map<Integer, Value> values) {
    /** An assigned value: an expression, or for {@code SET *} and {@code INSERT *} a column of the source. */
    record Value(List<Token> expression, @Nullable String sourceColumn) {}

    static ResolvedClause of(Clause clause, RowType target, List<String> sourceColumns, StatementText script) {
        Map<Integer, Value> values = new TreeMap<>();
        List<String> names = target.getFieldNames();
        if (clause.action() != StatementKind.DELETE && clause.values().isEmpty()) {
            for (String name : names) {
                values.put(values.size(), new Value(List.of(), namesake(name, sourceColumns, clause, script)));
            }
            return new ResolvedClause(clause, values);
        }
        int expected = clause.columns().isEmpty() && clause.action() == StatementKind.INSERT
                ? names.size()
                : clause.columns().size();
        if (clause.values().size() != expected) {
            throw script.error(
                    clause.start().start(),
                    "there are " + clause.values().size() + " values for " + expected + " columns");
        }
        for (int i = 0; i < expected; i++) {
            Token column = clause.columns().isEmpty() ? null : clause.columns().get(i);
            int position = column == null ? i : names.indexOf(column.value());
            if (column != null && position < 0) {
                throw script.error(
                        column.start(),
                        "the target has no column '" + column.value() + "' to set. Use one of " + names);
            }
            if (values.put(position, new Value(clause.values().get(i), null)) != null && column != null) {
                throw script.error(column.start(), "column '" + column.value() + "' is set twice");
            }
        }
        return new ResolvedClause(clause, values);
    }

    private static String namesake(String name, List<String> sourceColumns, Clause clause, StatementText script) {
        List<String> found = sourceColumns.contains(name)
                ? List.of(name)
                : sourceColumns.stream().filter(name::equalsIgnoreCase).toList();
        if (found.size() != 1) {
            throw script.error(
                    clause.start().start(), "* needs a source column '" + name + "'. Add one, or list the columns");
        }
        return found.get(0);
    }
}
