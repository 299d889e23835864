package io.flinklake.e2e.tester;

import static io.flinklake.e2e.tester.Type.BOOLEAN;
import static io.flinklake.e2e.tester.Type.INT;
import static io.flinklake.e2e.tester.Type.STRING;
import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.tester.Scans.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Generates queries whose changelog must add up to their batch answer. Each carries its key along, as a table that
 * takes updates needs one.
 */
final class StreamQueries {
    /** An item of FROM, with the values that make up its key. */
    private record Input(Source source, List<Node> key, boolean updating, Expressions values) {}

    private final Dice dice;
    private final Database database;
    private final Scans scans;

    StreamQueries(Dice dice, Database database) {
        this.dice = dice;
        this.database = database;
        scans = new Scans(dice, database);
    }

    /** A query that has a key or only inserts. */
    Node statement() {
        Node query = query(dice.percent(12) ? 2 : 1);
        return isWritable(query) ? query : counted(query);
    }

    static boolean isWritable(Node query) {
        return QueryShape.of(query).keys() > 0 || !QueryShape.of(query).updating();
    }

    private Node query(int depth) {
        boolean hasWaterline = database.tables().stream().anyMatch(table -> table.kind() == Table.Kind.WATERLINE);
        return dice.either(14, () -> select(input(depth)))
                .or(10, () -> aggregate(input(depth), dice.percent(80)))
                .or(16, () -> {
                    Input totals = input(aggregate(input(depth - 1), true));
                    return dice.percent(50) ? topN(totals) : aggregate(totals, dice.percent(20));
                })
                .or(10, this::overSumsOfInserts)
                .or(7, () -> topN(input(depth)))
                .or(14, () -> join(input(depth), input(depth - 1)))
                .or(10, this::lookup)
                .or(10, () -> filteredBySubquery(input(depth)))
                .or(6, () -> {
                    Node first = dice.percent(60) ? lookup() : select(input(0));
                    return union(first, first.twin(dice));
                })
                .or(hasWaterline ? 6 : 0, this::overWindow)
                .roll();
    }

    private Input input(int depth) {
        return depth > 1 || (depth == 1 && dice.percent(10))
                ? input(query(depth - 1))
                : input(table(), UnaryOperator.identity());
    }

    private Table table() {
        return dice.pick(database.tables().stream()
                .filter(table -> !table.name().equals(Databases.DIMENSION))
                .flatMap(
                        table -> table.kind() == Table.Kind.FEED || table.name().equals("t1")
                                ? Stream.of(table)
                                : Stream.of(table, table))
                .toList());
    }

    private Input input(Table table, UnaryOperator<Node> wrap) {
        Node relation = dice.either(8, () -> scans.current(table))
                .or(1, () -> Node.view(Node.text("SELECT * FROM %s", scans.current(table))))
                .or(Scans.hasUsableIndex(table) ? 2 : 0, () -> scans.throughIndex(table))
                .roll();
        return input(
                scans.aliased(wrap.apply(relation), table.columns()),
                table.key(),
                table.kind() != Table.Kind.APPEND_ONLY);
    }

    private Input input(Node query) {
        QueryShape shape = QueryShape.of(query);
        List<String> key =
                shape.columns().stream().limit(shape.keys()).map(Column::name).toList();
        return input(scans.aliased(query), key, shape.updating());
    }

    private Input input(Source source, List<String> key, boolean updating) {
        List<Node> references = source.scope().topLevel().columns().stream()
                .filter(column -> key.contains(column.name().split("\\.")[1]))
                .map(column -> Node.of(column.type(), column.name()).shrinkingTo(null))
                .toList();
        return new Input(source, references, updating, new Expressions(dice, source.scope()));
    }

    private Node select(Input input) {
        return select(input.key, input.updating, input.values, input.source.node(), where(input.values));
    }

    private Node select(List<Node> key, boolean updating, Expressions values, Node from, Node rest) {
        List<Node> further = List.of(values.value(INT, 1), values.value(values.type(), 1));
        return select(key, further, updating, from, rest);
    }

    private static Node select(List<Node> key, List<Node> further, boolean updating, Node from, Node rest) {
        List<Node> columns = Stream.concat(key.stream(), further.stream()).toList();
        List<Type> types = columns.stream().map(column -> (Type) column.role()).toList();
        return Node.of(
                new QueryShape(types, key.size(), updating),
                "SELECT %s FROM %s%s",
                QueryShape.selectList(columns),
                from,
                rest);
    }

    private Node where(Expressions values) {
        return dice.percent(30) ? Node.optional(" WHERE %s", values.condition(1)) : Node.NOTHING;
    }

    private Node aggregate(Input input, boolean grouped) {
        Expressions values = input.values;
        // The last integer column of an aggregate or a Top-N is the one whose value moves.
        Node first = dice.percent(70) ? summaryOfNumber(input) : values.aggregate(INT);
        List<Node> aggregates = dice.percent(35) ? List.of(values.aggregate(values.type()), first) : List.of(first);
        if (!grouped) {
            // Over no rows a batch query gives one row, and a stream none.
            Node rest = Node.text("%s HAVING COUNT(*) > 0", where(values));
            return select(List.of(Node.of(INT, "1")), aggregates, true, input.source.node(), rest);
        }
        Type type = dice.pick(Stream.of(STRING, STRING, STRING, INT, Type.TIMESTAMP)
                .filter(each -> each == INT || !values.scope().of(each).isEmpty())
                .toList());
        Node value = type == Type.TIMESTAMP ? Expressions.hour(values.column(type)) : values.column(type);
        Node key = Node.of(type, values.neverNull(value).sql(Dialect.LAKE))
                .in(Dialect.DUCKDB, values.neverNull(value).sql(Dialect.DUCKDB))
                .shrinkingTo(null);
        Node rest = Node.text("%s GROUP BY %s", where(values), Node.text("%s", key));
        return select(List.of(key), aggregates, true, input.source.node(), rest).featuring("GROUP BY");
    }

    /** Whether such sums can fall decides Flink's plan for what ranks them. The first rows suggest that they cannot. */
    private Node overSumsOfInserts() {
        Table table = dice.pick(database.tables().stream()
                .filter(each ->
                        each.kind() == Table.Kind.APPEND_ONLY && !each.name().equals(Databases.DIMENSION))
                .toList());
        Input rows = input(table, UnaryOperator.identity());
        String alias = rows.source.scope().columns().get(0).name().split("\\.")[0];
        Node key = Node.of(STRING, "COALESCE(" + alias + ".k, 'a')").shrinkingTo(null);
        Node sum = Node.of(INT, dice.pick("SUM(%s)", "SUM(%s * 2)", "SUM(%s + 1)"), Node.of(INT, alias + ".v"));
        Node rest = Node.text(" GROUP BY %s", Node.text("%s", key));
        Input totals = input(select(List.of(key), List.of(sum.featuring("SUM")), true, rows.source.node(), rest));
        return dice.percent(50) ? topN(totals) : aggregate(totals, false);
    }

    /** A sum over a table's rows, and an extreme over what has been aggregated already. */
    private Node summaryOfNumber(Input input) {
        String function =
                isTable(input) ? dice.pick("SUM", "SUM", "SUM", "MAX", "MIN") : dice.pick("MAX", "MAX", "MIN", "SUM");
        return Node.of(INT, function + "(%s)", number(input)).featuring(function);
    }

    private Node number(Input input) {
        List<Column> numbers = input.values.scope().of(INT);
        return isTable(input)
                ? input.values.value(INT, 1)
                : input.values.scope().reference(numbers.get(numbers.size() - 1), dice);
    }

    private static boolean isTable(Input input) {
        return input.values.scope().columns().stream()
                .anyMatch(column -> column.name().endsWith(".id"));
    }

    /** Rows that tie in the order are equal in all columns, so it does not matter which of them are kept. */
    private Node topN(Input input) {
        boolean partitioned = isTable(input) ? dice.percent(60) : dice.percent(15);
        Node part = partitioned ? input.values.neverNull(input.values.column(STRING)) : Node.of(STRING, "'a'");
        List<Node> ranked = new ArrayList<>(List.of(number(input)));
        ranked.addAll(input.key);
        List<Node> columns = Stream.concat(ranked.stream(), Stream.of(part)).toList();
        Node rows = select(List.of(), columns, input.updating, input.source.node(), where(input.values));
        String partName = "c" + ranked.size();
        String order = QueryShape.names(ranked.size(), dice.pick(" DESC", " DESC", "") + " NULLS LAST");
        Node numbered = Node.text(
                "(SELECT *, ROW_NUMBER() OVER (" + (partitioned ? "PARTITION BY " + partName + " " : "") + "ORDER BY "
                        + order + ") AS place FROM (%s))",
                rows);
        List<Node> key = dice.percent(50) || input.key.isEmpty()
                ? List.of(Node.of(STRING, partName), Node.of(INT, "CAST(place AS INT)"))
                : IntStream.range(1, ranked.size())
                        .mapToObj(column -> Node.of(ranked.get(column).role(), "c" + column))
                        .toList();
        Node limit = Node.text(" WHERE place <= " + dice.between(1, 3));
        return select(key, List.of(Node.of(INT, "c0")), true, numbered, limit).featuring("Top-N");
    }

    private Node join(Input left, Input right) {
        boolean onRightKey = right.key.size() == 1 && dice.percent(70);
        boolean outer = dice.percent(30) && (onRightKey || left.key.isEmpty() || right.key.isEmpty());
        Node on = onRightKey ? matchingKey(left, right.key.get(0)) : left.values.compared(right.values, "=");
        if (dice.percent(55)) {
            on = Expressions.and(on, left.values.unequal(right.values));
        }
        List<Node> key = left.key;
        if (!onRightKey) {
            key = left.key.isEmpty() || right.key.isEmpty()
                    ? List.of()
                    : Stream.concat(left.key.stream(), right.key.stream()).toList();
        }
        String kind = outer ? "LEFT JOIN" : "JOIN";
        Node from = Node.of(Source.class, "%s " + kind + " %s ON %s", left.source.node(), right.source.node(), on);
        Expressions both = new Expressions(dice, left.source.scope().and(right.source.scope()));
        return select(key, left.updating || right.updating || outer, both, from.featuring(kind), where(both));
    }

    private Node matchingKey(Input left, Node key) {
        Type type = (Type) key.role();
        boolean keyToKey = left.key.size() == 1 && left.key.get(0).role() == type && dice.percent(60);
        return Node.of(BOOLEAN, "(%s = %s)", keyToKey ? left.key.get(0) : left.values.column(type), key);
    }

    private Node lookup() {
        Table table = database.tables().stream()
                .filter(each -> each.name().equals(Databases.DIMENSION))
                .findFirst()
                .orElseThrow();
        Input left = input(table(), Scans::timed);
        boolean byKey = !table.key().isEmpty() && dice.percent(75);
        String alias = scans.newAlias();
        Node on = scans.lookupCondition(left.values, alias, scans.lookupKeys(table, byKey), table);
        Node from = scans.lookup(
                left.source, dice.pick("JOIN", "JOIN", "LEFT JOIN"), table, alias, Database.STREAM_START, on);
        Expressions found = new Expressions(dice, Scope.of(alias, table.stored()));
        List<Node> columns = List.of(left.values.column(INT), found.column(found.type()));
        return select(byKey ? left.key : List.of(), columns, left.updating, from, Node.NOTHING);
    }

    private Node filteredBySubquery(Input outer) {
        Input inner = input(0);
        Expressions visible = new Expressions(dice, outer.source.scope().topLevel());
        Node from = inner.source.node();
        Node condition = dice.either(5, () -> {
                    Node scalar =
                            Node.of(INT, "(SELECT %s FROM %s%s)", inner.values.summary(INT), from, where(inner.values));
                    return Node.of(
                                    BOOLEAN,
                                    "(%s " + dice.pick("<", ">", ">=", "<>") + " %s)",
                                    outer.values.column(INT),
                                    scalar)
                            .featuring("scalar subquery");
                })
                .or(
                        2,
                        () -> Node.of(
                                        BOOLEAN,
                                        "(%s IN (SELECT %s FROM %s))",
                                        outer.values.column(INT),
                                        inner.values.column(INT),
                                        from)
                                .featuring("IN subquery"))
                .or(
                        3,
                        () -> Node.of(
                                        BOOLEAN,
                                        dice.pick("", "NOT ") + "EXISTS (SELECT 1 FROM %s WHERE %s)",
                                        from,
                                        inner.values.compared(visible, "="))
                                .featuring("EXISTS"))
                .or(
                        2,
                        () -> Node.of(
                                        BOOLEAN,
                                        dice.pick("EXISTS (SELECT 1", "NOT EXISTS (SELECT 1", "1 > (SELECT COUNT(*)")
                                                + " FROM %s WHERE %s OR %s)",
                                        from,
                                        inner.values.compared(visible, "="),
                                        inner.values.compared(visible, "="))
                                .featuring("subquery correlated by OR"))
                .roll();
        return select(outer.key, true, outer.values, outer.source.node(), Node.optional(" WHERE %s", condition));
    }

    /** A further key column tells the branches apart. */
    private static Node union(Node first, Node second) {
        QueryShape shape = QueryShape.of(first);
        List<Type> types = Stream.concat(Stream.of(INT), shape.types().stream()).toList();
        String columns = IntStream.range(1, types.size())
                .mapToObj(column -> "c%d AS c%d".formatted(column - 1, column))
                .collect(joining(", "));
        String branch = "SELECT %d AS c0, " + columns + " FROM (%%s)";
        return Node.of(
                        new QueryShape(types, shape.keys() == 0 ? 0 : shape.keys() + 1, shape.updating()),
                        branch.formatted(0) + " UNION ALL " + branch.formatted(1),
                        first,
                        second)
                .featuring("UNION ALL");
    }

    /** A running aggregate in order of time, which only a waterline makes possible over updates. */
    private Node overWindow() {
        Table table = database.tables().stream()
                .filter(each -> each.kind() == Table.Kind.WATERLINE)
                .findFirst()
                .orElseThrow();
        Input input = input(scans.aliased(Node.text(table.name()), table.columns()), table.key(), true);
        String frame = dice.pick("", " RANGE BETWEEN INTERVAL '30' MINUTE PRECEDING AND CURRENT ROW");
        Node call = Node.text(
                dice.pick("SUM(%s)", "MAX(%s)", "MIN(%s)", "COUNT(%s)", "COUNT(DISTINCT %s)"),
                input.values.column(INT));
        Node window = Node.of(
                INT, "CAST(%s OVER (" + dice.pick("", "PARTITION BY k ") + "ORDER BY ts" + frame + ") AS INT)", call);
        return select(input.key, List.of(window.featuring("OVER")), true, input.source.node(), where(input.values));
    }

    /** Gives a query without a key one, by counting its equal rows. NULLs stay apart from all generated values. */
    private static Node counted(Node query) {
        QueryShape shape = QueryShape.of(query);
        String row = shape.columns().stream()
                .map(column -> column.type() == INT || column.type() == STRING || column.type() == Type.DECIMAL
                        ? "COALESCE(CAST(%s AS STRING), '?')".formatted(column.name())
                        : "CASE WHEN %s > %s THEN '>' ELSE '?' END"
                                .formatted(
                                        column.name(),
                                        column.type() == BOOLEAN ? "FALSE" : Type.TIMESTAMP.literal(Type.time(90))))
                .collect(joining(" || ',' || "));
        return Node.of(
                new QueryShape(List.of(STRING, INT), 1, true),
                "SELECT " + row + " AS c0, CAST(COUNT(*) AS INT) AS c1 FROM (%s) GROUP BY " + row,
                query);
    }
}
