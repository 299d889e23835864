package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.tester.Scans.Source;
import java.util.List;

/**
 * Generates DELETE, UPDATE and MERGE statements that break no constraint. A statement's role is its target table. In
 * the neutral dialect it is a query with the same conditions and values, which shows whether Flink can plan those.
 */
final class ChangeStatements {
    /** The role of a statement on this table. */
    record Target(String table) {}

    private final Dice dice;
    private final Database database;
    private final Queries queries;

    ChangeStatements(Dice dice, Database database) {
        this.dice = dice;
        this.database = database;
        queries = new Queries(dice, database);
    }

    Node statement() {
        Table table = dice.pick(database.tables().stream()
                .filter(each -> each.kind() != Table.Kind.APPEND_ONLY)
                .toList());
        String alias = dice.pick(table.name(), "target");
        String suffix = alias.equals(table.name()) ? "" : " AS " + alias;
        String hint = table.kind() == Table.Kind.WATERLINE ? " /*+ OPTIONS('waterline.enforce' = 'false') */" : "";
        Node target = Node.text(table.name() + hint + suffix).elsewhere(table.name() + suffix);
        Expressions own = new Expressions(dice, Scope.of(alias, table.columns()));
        Target role = new Target(table.name());
        return dice.either(
                        3,
                        () -> Node.of(role, "DELETE FROM %s WHERE %s", target, queries.filter(own, 50))
                                .in(Dialect.NEUTRAL, "SELECT 1 FROM %s WHERE %s")
                                .featuring("DELETE"))
                .or(
                        3,
                        () -> Node.of(
                                        role,
                                        "UPDATE %s SET %s WHERE %s",
                                        target,
                                        assignments(table, own, true),
                                        queries.filter(own, 40))
                                .in(Dialect.NEUTRAL, "SELECT %2$s FROM %1$s WHERE %3$s")
                                .featuring("UPDATE"))
                .or(3, () -> merge(table, target, own))
                .roll();
    }

    private Node merge(Table table, Node target, Expressions own) {
        // No two rows of the source share this value, so none of the target's rows has two matches.
        Node unique;
        Source source;
        if (dice.percent(50)) {
            Table keyed = dice.pick(database.tables().stream()
                    .filter(each -> !each.key().isEmpty())
                    .toList());
            source = queries.source(keyed);
            unique = Node.text(source.scope().columns().get(0).name().split("\\.")[0] + ".id");
        } else {
            Node rows = queries.query(List.of(Type.INT, Type.STRING, Type.INT), 1);
            source = new Source(
                    Node.text("(SELECT c0, MAX(c1) AS c1, MIN(c2) AS c2 FROM (%s) GROUP BY c0) AS src", rows),
                    Scope.of("src", QueryShape.of(rows).columns()));
            unique = Node.text("src.c0");
        }
        Expressions other = queries.over(source);
        Expressions both = new Expressions(dice, own.scope().and(source.scope()));
        Node on = Node.text(
                "(%s " + dice.pick("=", "=", "=", "IS NOT DISTINCT FROM") + " %s)%s",
                own.column(Type.INT),
                unique,
                dice.percent(25) ? Node.optional(" AND %s", both.condition(0)) : Node.NOTHING);
        Node first = dice.percent(40) ? matched("MATCHED", table, both, guard(both, 100)) : Node.NOTHING;
        Node last = matched("MATCHED", table, both, guard(both, 30));
        Node insert = dice.percent(55)
                ? Node.optional(" WHEN NOT MATCHED%s THEN INSERT %s", guard(other, 30), newRow(table, other, unique))
                : Node.NOTHING;
        Node unmatched = dice.percent(25) ? matched("NOT MATCHED BY SOURCE", table, own, guard(own, 60)) : Node.NOTHING;
        return Node.of(
                        new Target(table.name()),
                        "MERGE INTO %s USING %s ON %s%s%s%s%s",
                        List.of(target, source.node(), on, first, last, insert, unmatched))
                .in(Dialect.NEUTRAL, "SELECT 1 FROM %s JOIN %s ON %s")
                .featuring("MERGE");
    }

    private Node matched(String kind, Table table, Expressions values, Node guard) {
        Node action =
                dice.percent(35) ? Node.text("DELETE") : Node.text("UPDATE SET %s", assignments(table, values, false));
        return Node.optional(" WHEN " + kind + "%s THEN %s", guard, action);
    }

    private Node guard(Expressions values, int percent) {
        // DuckDB cannot bind the field of a ROW in a clause's condition, unless that also holds a subquery.
        return dice.percent(percent)
                ? Node.optional(" AND %s", values.condition(1)).in(Dialect.DUCKDB, " AND %s AND (SELECT TRUE)")
                : Node.NOTHING;
    }

    private Node assignments(Table table, Expressions values, boolean subqueries) {
        List<Column> settable = table.stored().stream()
                .filter(column -> !column.isRow() && !table.key().contains(column.name()))
                .filter(column -> !(column.name().equals("id") && !table.key().isEmpty()))
                .toList();
        List<Node> assignments = dice.times(dice.between(1, 2), () -> dice.pick(settable)).stream()
                .distinct()
                .map(column -> {
                    Node value = subqueries && dice.percent(12)
                            ? queries.scalarSubquery(values, column.type())
                            : values.value(column.type(), 2);
                    return Node.text(column.name() + " = %s", fitted(column, value, values))
                            .in(Dialect.NEUTRAL, "%s");
                })
                .toList();
        return Node.list(assignments).shrinkingTo(list -> list.children().get(0));
    }

    /** The key is made from the source's unique value, and lies beyond all that the table has. */
    private Node newRow(Table table, Expressions values, Node unique) {
        List<Column> columns = table.stored().stream()
                .filter(column -> column.notNull() || (!column.isRow() && dice.percent(60)))
                .toList();
        List<Node> row = columns.stream()
                .map(column -> table.key().contains(column.name())
                        ? Node.text("CAST(COALESCE(%s, 5000) + 1000 AS " + column.type().sql + ")", unique)
                        : fitted(column, values.value(column.type(), 1), values))
                .toList();
        return Node.text(
                columns.stream().map(Column::name).collect(joining(", ", "(", ") VALUES (%s)")), Node.list(row));
    }

    private static Node fitted(Column column, Node value, Expressions values) {
        Node present = column.notNull() ? values.neverNull(value) : value;
        return column.type() == Type.DECIMAL || column.type() == Type.TIMESTAMP
                ? Node.text("CAST(%s AS " + column.type().sql + ")", present)
                : present;
    }
}
