package io.flinklake.e2e.tester;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Generates the ways to read one table: with hints, in a past state, through an index, and by look-ups. */
final class Scans {
    /** An item of FROM, and the names that it brings. */
    record Source(Node node, Scope scope) {}

    static final String FEED = "change feed";
    static final String LOOKUP = "lookup join";

    private final Dice dice;
    private final Database database;
    private int aliases;

    Scans(Dice dice, Database database) {
        this.dice = dice;
        this.database = database;
    }

    String newAlias() {
        return "a" + aliases++;
    }

    Source aliased(Node relation, List<Column> columns) {
        String alias = newAlias();
        return new Source(Node.of(Source.class, "%s AS " + alias, relation), Scope.of(alias, columns));
    }

    Source aliased(Node query) {
        return aliased(
                dice.percent(30) ? Node.view(query) : Node.derived(query),
                QueryShape.of(query).columns());
    }

    /** The table's current state or, in batch mode, perhaps an earlier one. */
    Node anyState(Table table) {
        return table.layout().inCatalog() && table.stored().equals(table.columns()) && dice.percent(8)
                ? fromChanges(table)
                : byName(table);
    }

    /** The table in any state, under its own name. */
    Node byName(Table table) {
        Node state = dice.percent(22) ? past(table, dice.between(0, database.lastPhase() - 1)) : current(table);
        return state.varying(
                () -> dice.percent(70) ? past(table, dice.between(0, database.lastPhase())) : current(table));
    }

    Node current(Table table) {
        if (table.kind() == Table.Kind.FEED) {
            return Node.text(table.name()).featuring(FEED);
        }
        return dice.percent(10)
                ? hinted(
                        table,
                        dice.pick("'scan.pruning' = 'false'", "'scan.index' = 'none'", "'scan.parallelism' = '2'"),
                        table.name())
                : Node.text(table.name());
    }

    /** All columns of the rows that pass a filter which the table's index must serve. */
    Node throughIndex(Table table) {
        Column key = table.layout().index();
        Expressions values = new Expressions(dice, Scope.of("", List.of(key)));
        Node filter = dice.percent(50)
                ? Node.text(key.name() + " IN (%s)", Node.list(dice.times(2, () -> values.literal(key.type()))))
                : Node.text(key.name() + dice.pick(" = %s", " >= %s", " <= %s"), values.literal(key.type()));
        Node scan = hinted(table, "'scan.index' = 'ix'", table.name()).featuring("index");
        return Node.text("(SELECT * FROM %s WHERE %s)", scan, filter).shrinkingTo(node -> Node.text(table.name()));
    }

    static boolean hasUsableIndex(Table table) {
        return table.layout().index() != null && table.layout().index().type() != Type.BOOLEAN;
    }

    /**
     * Joins a relation with a table by look-ups.
     *
     * @param left must have been given its processing time by {@link #timed}
     * @param lastPhase the phase that the table is in, and stays in
     */
    Node lookup(Source left, String kind, Table table, String alias, int lastPhase, Node condition) {
        String leftAlias = left.scope.columns().get(0).name().split("\\.")[0];
        return Node.of(
                        Source.class,
                        "%s " + kind + " %s FOR SYSTEM_TIME AS OF " + leftAlias + ".pt AS " + alias + " ON %s",
                        left.node,
                        lookedUp(table, lastPhase),
                        condition)
                .elsewhere("%s " + kind + " %s AS " + alias + " ON %s")
                .featuring(LOOKUP);
    }

    /** Adds the processing time that a lookup join needs. */
    static Node timed(Node relation) {
        return Node.text("(SELECT *, PROCTIME() AS pt FROM %s)", relation).elsewhere("%s");
    }

    /** The condition of a lookup join, whose equality must be on a stored column. */
    Node lookupCondition(Expressions left, String alias, List<Column> keys, Table table) {
        Node condition = null;
        for (Column key : keys) {
            // A constant would not do as a key once Flink has pushed it into the table as a filter.
            Node value = left.scope().of(key.type()).isEmpty()
                    ? Node.of(
                            key.type(),
                            "CAST(CHAR_LENGTH(CAST(%s AS STRING)) AS " + key.type().sql + ")",
                            left.column(left.type()))
                    : left.column(key.type());
            Node equality = Node.text("%s = " + alias + "." + key.name(), value);
            condition = condition == null ? equality : Node.text("%s AND %s", condition, equality);
        }
        Expressions right = new Expressions(dice, Scope.of(alias, table.stored()));
        Node further = dice.either(5, () -> Node.NOTHING)
                .or(2, () -> Node.optional(" AND %s", right.condition(0)))
                .or(2, () -> Node.optional(" AND %s", left.unequal(right)))
                .roll();
        return Node.text("%s%s", condition, further);
    }

    /** The table's primary key, or any one column that can be looked up. */
    List<Column> lookupKeys(Table table, boolean primary) {
        return primary
                ? table.stored().stream()
                        .filter(column -> table.key().contains(column.name()))
                        .toList()
                : List.of(dice.pick(table.stored().stream()
                        .filter(column -> column.type() == Type.INT || column.type() == Type.STRING)
                        .toList()));
    }

    private Node lookedUp(Table table, int lastPhase) {
        IntFunction<Node> state = phase ->
                phase == lastPhase ? Node.text(table.name()).elsewhere(table.nameAt(phase)) : pastByHint(table, phase);
        int phase = dice.percent(50) ? lastPhase : dice.between(0, lastPhase);
        Node chosen = dice.percent(15)
                ? hinted(
                        table,
                        "'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.max-rows' = '3'",
                        table.nameAt(lastPhase))
                : state.apply(phase);
        return chosen.varying(() -> state.apply((phase + 1) % (lastPhase + 1)));
    }

    private Node past(Table table, int phase) {
        if (!table.layout().inCatalog() || dice.percent(25)) {
            return pastByHint(table, phase);
        }
        if (dice.percent(30)) {
            return hinted(table, "'branch' = '%s'".formatted(Database.mark(phase)), table.nameAt(phase))
                    .featuring("branch");
        }
        return Node.text("%s FOR SYSTEM_TIME AS OF TIMESTAMP '${%s}'".formatted(table.name(), Database.mark(phase)))
                .elsewhere(table.nameAt(phase))
                .featuring("time travel")
                .shrinkingTo(node -> Node.text(table.name()));
    }

    /** The table's current rows, as what its changelog has added and has not removed again. */
    private static Node fromChanges(Table table) {
        String rows = "SELECT %s FROM `%s$changes` WHERE _change_type IN "
                .formatted(table.stored().stream().map(Column::name).collect(Collectors.joining(", ")), table.name());
        return Node.text("(" + rows + "('INSERT', 'UPDATE_AFTER') EXCEPT ALL " + rows + "('DELETE', 'UPDATE_BEFORE'))")
                .elsewhere(table.name())
                .featuring("changes")
                .shrinkingTo(node -> Node.text(table.name()));
    }

    private static Node pastByHint(Table table, int phase) {
        return hinted(table, "'scan.timestamp' = '${%s}'".formatted(Database.mark(phase)), table.nameAt(phase));
    }

    private static Node hinted(Table table, String options, String nameElsewhere) {
        return Node.text("%s /*+ OPTIONS(%s) */".formatted(table.name(), options))
                .elsewhere(nameElsewhere)
                .featuring("hint")
                .shrinkingTo(node -> Node.text(table.name()));
    }
}
