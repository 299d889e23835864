package io.flinklake.e2e.tester;

import static io.flinklake.e2e.tester.Type.BOOLEAN;
import static io.flinklake.e2e.tester.Type.INT;

import io.flinklake.e2e.tester.Scans.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Generates batch queries whose result does not depend on the order of rows. */
final class Queries {
    private final Dice dice;
    private final Database database;
    private final Scans scans;

    /** The common table expression that the next items of FROM may read, if any. */
    private Supplier<Source> commonTable;

    Queries(Dice dice, Database database) {
        this.dice = dice;
        this.database = database;
        scans = new Scans(dice, database);
    }

    /** @param depth how many levels of further queries it may hold */
    Node query(List<Type> types, int depth) {
        QueryShape shape = QueryShape.of(types);
        int nested = depth > 0 ? 1 : 0;
        return dice.either(55, () -> select(shape, "SELECT", depth))
                .or(7, () -> select(shape, "SELECT DISTINCT", depth).featuring("DISTINCT"))
                .or(14, () -> aggregate(shape, depth))
                .or(10 * nested, () -> {
                    Node first = query(types, depth - 1);
                    return setOperation(first, "UNION ALL", first.twin(dice));
                })
                .or(
                        4 * nested,
                        () -> setOperation(
                                query(types, depth - 1),
                                dice.pick("UNION ALL", "UNION", "INTERSECT", "EXCEPT"),
                                query(types, depth - 1)))
                .or(6 * nested, () -> firstRows(query(types, depth - 1)))
                .or(commonTable == null ? 6 * nested : 0, () -> withCommonTable(shape, depth))
                .roll();
    }

    /** A condition on the scope, which may hold a subquery. */
    Node filter(Expressions outer, int subqueryPercent) {
        if (!dice.percent(subqueryPercent)) {
            return outer.condition(dice.between(0, 2));
        }
        Node subquery = subqueryCondition(outer);
        return dice.either(6, () -> subquery)
                .or(3, () -> Expressions.and(outer.condition(0), subquery))
                .or(1, () -> Node.of(BOOLEAN, "(%s OR %s)", outer.condition(0), subquery))
                .roll();
    }

    /** A table, a view or a subquery, under an alias. */
    Source source(int depth) {
        if (commonTable != null && dice.percent(75)) {
            return commonTable.get();
        }
        return depth > 0 && dice.percent(12)
                ? scans.aliased(apart(() -> query(columnTypes(), depth - 1)))
                : source(dice.pick(database.tables()));
    }

    Source source(Table table) {
        Node relation = dice.either(16, () -> scans.anyState(table))
                .or(2, () -> Node.view(Node.text("SELECT * FROM %s", scans.anyState(table))))
                .or(1, () -> Node.derived(Node.text("SELECT * FROM %s", scans.anyState(table))))
                .or(Scans.hasUsableIndex(table) ? 5 : 0, () -> scans.throughIndex(table))
                .roll();
        return scans.aliased(relation, table.columns());
    }

    /** A subquery of one aggregate, which may refer to the outer scope. */
    Node scalarSubquery(Expressions outer, Type type) {
        Source source = source(0);
        Expressions inner = over(source);
        Node where = dice.percent(60) ? correlation(inner, outer) : where(inner, 0);
        return Node.of(type, "(SELECT %s FROM %s%s)", inner.aggregate(type), source.node(), where)
                .featuring("scalar subquery");
    }

    Expressions over(Source source) {
        return new Expressions(dice, source.scope());
    }

    /** Flink cannot plan a correlated subquery above a lookup join, so such a query gets none. */
    private Node select(QueryShape shape, String keyword, int levels) {
        Source from = from(levels);
        int depth = from.node().features().contains(Scans.LOOKUP) ? 0 : levels;
        Expressions values = over(from);
        List<Node> columns = shape.types().stream()
                .map(type -> depth > 0 && dice.percent(2) ? scalarSubquery(values, type) : values.value(type, 2))
                .toList();
        return Node.of(
                shape, keyword + " %s FROM %s%s", QueryShape.selectList(columns), from.node(), where(values, depth));
    }

    private Node aggregate(QueryShape shape, int levels) {
        Source from = from(levels);
        int depth = from.node().features().contains(Scans.LOOKUP) ? 0 : levels;
        Expressions values = over(from);
        Type first = shape.types().get(0);
        boolean grouped = dice.percent(60) && !from.scope().of(first).isEmpty();
        List<Node> columns =
                new ArrayList<>(shape.types().stream().map(values::aggregate).toList());
        Node where = where(values, depth);
        if (!grouped) {
            return Node.of(shape, "SELECT %s FROM %s%s", QueryShape.selectList(columns), from.node(), where);
        }
        List<Node> rest = IntStream.range(1, columns.size())
                .mapToObj(column -> Node.text(", %s AS c" + column, columns.get(column)))
                .toList();
        Node others = Node.of(null, "%s".repeat(rest.size()), rest);
        Node having = dice.percent(20)
                ? Node.optional(
                        " HAVING %s " + values.comparison(INT) + " %s", values.aggregate(INT), values.literal(INT))
                : Node.NOTHING;
        Node key = values.column(first).shrinkingTo(null);
        return Node.of(
                        shape,
                        "SELECT %1$s AS c0%2$s FROM %3$s%4$s GROUP BY %1$s%5$s",
                        key,
                        others,
                        from.node(),
                        where,
                        having)
                .featuring("GROUP BY");
    }

    private static Node setOperation(Node left, String operator, Node right) {
        return Node.of(left.role(), "(%s) " + operator + " (%s)", left, right).featuring(operator);
    }

    /** Orders by all columns, so that rows which tie are equal. */
    private Node firstRows(Node query) {
        int width = QueryShape.of(query).types().size();
        String order = QueryShape.names(width, dice.pick("", " DESC") + dice.pick(" NULLS FIRST", " NULLS LAST"));
        int count = dice.between(1, 4);
        String template = dice.percent(60)
                ? "SELECT * FROM (SELECT * FROM (%s) ORDER BY " + order + " LIMIT " + count + ")"
                : "SELECT " + QueryShape.names(width, "") + " FROM (SELECT *, " + dice.pick("ROW_NUMBER", "RANK")
                        + "() OVER (" + dice.pick("", "PARTITION BY c0 ") + "ORDER BY " + order
                        + ") AS place FROM (%s)) WHERE place <= " + count;
        return Node.of(query.role(), template, query).featuring("Top-N");
    }

    private Node withCommonTable(QueryShape shape, int depth) {
        Table table = dice.pick(database.tables());
        boolean whole = dice.percent(50);
        Node body = whole ? Node.text("SELECT * FROM %s", scans.anyState(table)) : query(columnTypes(), depth - 1);
        String name = "with_" + scans.newAlias();
        commonTable = () -> scans.aliased(
                Node.text(name), whole ? table.columns() : QueryShape.of(body).columns());
        Node main = select(shape, "SELECT", depth);
        commonTable = null;
        return Node.of(shape, "SELECT * FROM (WITH " + name + " AS (%s) %s)", body, main)
                .featuring("CTE");
    }

    /** Generates a query that may become a view, and so must not read a common table expression around it. */
    private Node apart(Supplier<Node> query) {
        Supplier<Source> outer = commonTable;
        commonTable = null;
        Node generated = query.get();
        commonTable = outer;
        return generated;
    }

    private List<Type> columnTypes() {
        return List.of(INT, Type.STRING, Type.any(dice));
    }

    private Source from(int depth) {
        return dice.either(68, () -> source(depth))
                .or(commonTable == null ? 6 : 0, this::unaliased)
                .or(depth > 0 ? 10 : 0, () -> join(source(depth), source(depth - 1)))
                .or(depth > 0 ? 5 : 0, () -> {
                    Table table = dice.pick(database.tables());
                    return join(source(table), source(table));
                })
                .or(depth > 0 ? 6 : 0, () -> join(join(source(0), source(depth)), source(0)))
                .or(8, this::lookup)
                .roll();
    }

    private Source unaliased() {
        Table table = dice.pick(database.tables());
        Node state = scans.byName(table);
        return new Source(
                Node.text("%s", state).elsewhere("%s AS " + table.name()), Scope.of(table.name(), table.columns()));
    }

    private Source join(Source left, Source right) {
        String kind = dice.pick("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");
        Node on =
                dice.percent(10) ? over(left).unequal(over(right)) : over(left).matching(over(right));
        Node join = Node.of(Source.class, "%s " + kind + " %s ON %s", left.node(), right.node(), on);
        return new Source(join.featuring(kind), left.scope().and(right.scope()));
    }

    private Source lookup() {
        Table probe = dice.pick(database.tables());
        Table table = dice.pick(database.tables());
        Source left = scans.aliased(Scans.timed(scans.anyState(probe)), probe.columns());
        String alias = scans.newAlias();
        Node on = scans.lookupCondition(over(left), alias, scans.lookupKeys(table, false), table);
        Node join = scans.lookup(left, dice.pick("JOIN", "LEFT JOIN"), table, alias, database.lastPhase(), on);
        return new Source(join, left.scope().and(Scope.of(alias, table.stored())));
    }

    private Node where(Expressions values, int depth) {
        return dice.percent(70) ? Node.optional(" WHERE %s", filter(values, depth > 0 ? 15 : 0)) : Node.NOTHING;
    }

    private Node subqueryCondition(Expressions outer) {
        Type type = dice.pick(List.of(INT, INT, Type.STRING));
        return dice.either(4, () -> {
                    Source source = source(0);
                    Node where = correlation(over(source), outer);
                    return Node.of(BOOLEAN, dice.pick("", "NOT ") + "EXISTS (SELECT 1 FROM %s%s)", source.node(), where)
                            .featuring("EXISTS");
                })
                .or(4, () -> {
                    Source source = source(0);
                    Expressions inner = over(source);
                    Node where = dice.percent(40) ? correlation(inner, outer) : where(inner, 0);
                    String template = "(%s " + dice.pick("IN", "IN", "NOT IN") + " (SELECT %s FROM %s%s))";
                    return Node.of(BOOLEAN, template, outer.column(type), inner.value(type, 1), source.node(), where)
                            .featuring("IN subquery");
                })
                .or(
                        2,
                        () -> Node.of(
                                BOOLEAN,
                                "(%s " + outer.comparison(type) + " %s)",
                                outer.column(type),
                                scalarSubquery(outer, type)))
                .roll();
    }

    private Node correlation(Expressions inner, Expressions outer) {
        Expressions visible = new Expressions(dice, outer.scope().topLevel());
        Node equality = inner.compared(visible, "=");
        Node match = dice.either(10, () -> equality)
                .or(4, () -> inner.compared(visible, "IS NOT DISTINCT FROM"))
                .or(2, () -> inner.unequal(visible))
                .or(2, () -> Node.of(BOOLEAN, dice.pick("(%s OR %s)", "(%s AND %s)"), equality, visible.condition(0)))
                .or(
                        1,
                        () -> Expressions.and(
                                equality,
                                subqueryCondition(
                                        new Expressions(dice, inner.scope().and(visible.scope())))))
                .roll()
                .featuring("correlation");
        return Node.optional(" WHERE %s", dice.percent(35) ? Expressions.and(match, inner.condition(0)) : match);
    }
}
