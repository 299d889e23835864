package io.flinklake.planner.sql;

import io.flinklake.planner.sql.ChangeStatement.Clause;
import io.flinklake.write.rowlevel.StatementKind;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * A clause whose values are matched to the target's columns.
 *
 * @param values by the column's position among the target's physical columns
 */
record ResolvedClause(Clause clause, Map<Integer, Value> values) {
    /** What is assigned to a column or to one of its fields. */
    sealed interface Value {}

    record Expression(List<Token> tokens) implements Value {}

    /** A column of the source, for {@code SET *} and {@code INSERT *}. */
    record SourceColumn(String name) implements Value {}

    /** New values for some fields of a row, by their positions. The other fields keep theirs. */
    record Fields(Map<Integer, Value> values) implements Value {}

    static ResolvedClause of(
            Clause clause, String alias, RowType target, List<String> sourceColumns, StatementText script) {
        Map<Integer, Value> values = new TreeMap<>();
        List<String> names = target.getFieldNames();
        if (clause.action() != StatementKind.DELETE && clause.values().isEmpty()) {
            for (String name : names) {
                values.put(values.size(), new SourceColumn(namesake(name, sourceColumns, clause, script)));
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
            Value value = new Expression(clause.values().get(i));
            if (clause.columns().isEmpty()) {
                values.put(i, value);
                continue;
            }
            List<Token> name = clause.columns().get(i);
            boolean isQualified = name.size() > 1
                    && name.get(0).value().equals(alias)
                    && (names.contains(name.get(1).value()) || !names.contains(alias));
            List<Token> path = isQualified ? name.subList(1, name.size()) : name;
            if (path.size() > 1 && clause.action() == StatementKind.INSERT) {
                throw script.error(
                        name.get(0).start(),
                        "expected a whole column of the target; an INSERT cannot set a field alone");
            }
            assign(values, target, path, 0, value, script);
        }
        return new ResolvedClause(clause, values);
    }

    private static void assign(
            Map<Integer, Value> values,
            LogicalType parent,
            List<Token> path,
            int depth,
            Value value,
            StatementText script) {
        Token name = path.get(depth);
        List<String> names = parent instanceof RowType row ? row.getFieldNames() : List.of();
        int position = names.indexOf(name.value());
        if (position < 0) {
            String owner = depth == 0
                    ? "the target has no column '"
                    : "'" + path.get(depth - 1).value() + "' has no field '";
            throw script.error(
                    name.start(),
                    owner + name.value() + "' to set. "
                            + (names.isEmpty() ? "Set it as a whole" : "Use one of " + names));
        }
        if (depth < path.size() - 1
                && values.computeIfAbsent(position, any -> new Fields(new TreeMap<>())) instanceof Fields fields) {
            assign(fields.values(), parent.getChildren().get(position), path, depth + 1, value, script);
        } else if (values.put(position, value) != null) {
            throw script.error(name.start(), (depth == 0 ? "column '" : "field '") + name.value() + "' is set twice");
        }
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
