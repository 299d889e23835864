package io.flinklake.e2e.tester;

import static io.flinklake.e2e.tester.Type.BOOLEAN;
import static io.flinklake.e2e.tester.Type.DECIMAL;
import static io.flinklake.e2e.tester.Type.INT;
import static io.flinklake.e2e.tester.Type.STRING;
import static io.flinklake.e2e.tester.Type.TIMESTAMP;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Generates values, conditions and aggregates over the columns of one scope. None of them can fail or overflow. */
record Expressions(Dice dice, Scope scope) {
    /** Most often a plain column, since that is what a connector gets to see. */
    Node value(Type type, int depth) {
        return depth > 0 && dice.percent(28) ? function(type, depth) : column(type);
    }

    /** A literal if the scope has no column of the type. */
    Node column(Type type) {
        List<Column> columns = scope.of(type);
        return columns.isEmpty() ? literal(type) : scope.reference(dice.pick(columns), dice);
    }

    Node literal(Type type) {
        return Node.of(type, type.literal(type.value(dice, false))).varying(() -> literal(type));
    }

    /** The type of one of the scope's columns. */
    Type type() {
        return dice.pick(scope.columns()).type();
    }

    Node neverNull(Node value) {
        Type type = (Type) value.role();
        return Node.of(type, "COALESCE(%s, " + type.simplestLiteral() + ")", value);
    }

    Node function(Type type, int depth) {
        Supplier<Node> same = () -> value(type, depth - 1);
        Dice.Choice<Node> general = dice.either(
                        2,
                        () -> Node.of(
                                type, "CASE WHEN %s THEN %s ELSE %s END", condition(0), same.get(), operand(type)))
                .or(2, () -> Node.of(type, "COALESCE(%s, %s)", same.get(), operand(type)))
                .or(1, () -> Node.of(type, "NULLIF(%s, %s)", same.get(), literal(type)));
        return switch (type) {
            case INT ->
                general.or(3, () -> Node.of(INT, dice.pick("(%s + %s)", "(%s - %s)"), same.get(), operand(INT)))
                        .or(
                                4,
                                () -> Node.of(
                                        INT, dice.pick("(%s * 2)", "(0 - %s)", "MOD(%s, 3)", "ABS(%s)"), same.get()))
                        .or(1, () -> Node.of(INT, "CHAR_LENGTH(%s)", value(STRING, depth - 1)))
                        .or(
                                2,
                                () -> Node.of(
                                                INT,
                                                "CAST(EXTRACT(" + dice.pick("DAY", "HOUR", "HOUR", "MINUTE")
                                                        + " FROM %s) AS INT)",
                                                column(TIMESTAMP))
                                        .featuring("time function"))
                        .or(4, () -> fieldOfCall(INT, dice.pick("v", "core.v", "core.v"), depth))
                        .roll();
            case STRING ->
                general.or(
                                3,
                                () -> Node.of(
                                        STRING, dice.pick("LOWER(%s)", "UPPER(%s)", "SUBSTR(%s, 1, 1)"), same.get()))
                        .or(1, () -> Node.of(STRING, "(%s || %s)", same.get(), operand(STRING)))
                        .or(1, () -> Node.of(STRING, "CAST(%s AS STRING)", value(INT, depth - 1)))
                        .or(2, () -> fieldOfCall(STRING, "core.k", depth))
                        .roll();
            case DECIMAL ->
                general.or(3, () -> Node.of(DECIMAL, dice.pick("(%s + %s)", "(%s - %s)"), same.get(), operand(DECIMAL)))
                        .or(2, () -> Node.of(DECIMAL, "CAST(%s AS DECIMAL(12, 2))", value(INT, depth - 1)))
                        .roll();
            case TIMESTAMP ->
                general.or(3, () -> Node.of(TIMESTAMP, "(%s + INTERVAL '15' MINUTE)", same.get()))
                        .or(3, () -> hour(same.get()))
                        .roll();
            case BOOLEAN -> condition(depth - 1);
        };
    }

    static Node hour(Node time) {
        return Node.of(TIMESTAMP, "FLOOR(CAST(%s AS TIMESTAMP(3)) TO HOUR)", time)
                .in(Dialect.DUCKDB, "date_trunc('hour', %s)");
    }

    Node nest(int depth) {
        return Node.text("nest(%s, %s)", value(INT, depth), value(STRING, depth));
    }

    Node condition(int depth) {
        Type type = type();
        Supplier<Node> tested = () -> value(type, depth + 1);
        int ordered = type == BOOLEAN ? 0 : 1;
        int nested = depth > 0 ? 1 : 0;
        return dice.either(8, () -> Node.of(BOOLEAN, "(%s " + comparison(type) + " %s)", tested.get(), literal(type)))
                .or(2, () -> Node.of(BOOLEAN, "(%s " + comparison(type) + " %s)", tested.get(), column(type)))
                .or(
                        2,
                        () -> Node.of(
                                BOOLEAN,
                                dice.pick("(%s IS NULL)", "(%s IS NOT NULL)", "(%s IS NOT NULL)"),
                                tested.get()))
                .or(
                        1,
                        () -> Node.of(
                                        BOOLEAN,
                                        "(%s IS " + dice.pick("", "NOT ") + "DISTINCT FROM %s)",
                                        tested.get(),
                                        operand(type))
                                .featuring("null-safe comparison"))
                .or(
                        3 * ordered,
                        () -> Node.of(
                                        BOOLEAN,
                                        "(%s " + dice.pick("IN", "IN", "NOT IN") + " (%s))",
                                        tested.get(),
                                        literals(type))
                                .featuring("IN list"))
                .or(
                        ordered,
                        () -> Node.of(
                                BOOLEAN,
                                "(%s " + dice.pick("", "NOT ") + "BETWEEN " + bounds(type) + ")",
                                tested.get()))
                .or(
                        type == STRING ? 2 : 0,
                        () -> Node.of(
                                BOOLEAN,
                                "(%s " + dice.pick("", "NOT ") + "LIKE '" + dice.pick("a%%", "%%b", "_", "a_") + "')",
                                column(type)))
                .or(
                        type == BOOLEAN ? 8 : 0,
                        () -> Node.of(BOOLEAN, dice.pick("%s", "(%s IS NOT TRUE)", "(%s IS FALSE)"), column(BOOLEAN)))
                .or(
                        7 * nested,
                        () -> Node.of(
                                BOOLEAN,
                                dice.pick("(%s AND %s)", "(%s OR %s)", "(%s OR %s)"),
                                condition(depth - 1),
                                condition(depth - 1)))
                .or(2 * nested, () -> Node.of(BOOLEAN, dice.pick("(NOT %s)", "(%s IS NOT TRUE)"), condition(depth - 1)))
                .roll();
    }

    String comparison(Type type) {
        return type == BOOLEAN ? dice.pick("=", "<>") : dice.pick("=", "=", "<>", "<", "<=", ">", ">=");
    }

    /** Compares a value of this scope with one of the other. */
    Node compared(Expressions other, String operator) {
        List<Type> shared = Stream.of(INT, INT, INT, STRING, STRING, DECIMAL, TIMESTAMP)
                .filter(type ->
                        !scope.of(type).isEmpty() && !other.scope.of(type).isEmpty())
                .toList();
        Type type = shared.isEmpty() ? INT : dice.pick(shared);
        Node comparison = Node.of(BOOLEAN, "(%s " + operator + " %s)", column(type), other.column(type));
        return operator.contains("DISTINCT") ? comparison.featuring("null-safe comparison") : comparison;
    }

    /** An equality with the other scope, which at times also matches NULLs or has an inequality beside it. */
    Node matching(Expressions other) {
        Node equality = compared(other, dice.percent(15) ? "IS NOT DISTINCT FROM" : "=");
        return dice.percent(25) ? and(equality, unequal(other)) : equality;
    }

    Node unequal(Expressions other) {
        return compared(other, dice.pick("<", "<=", ">", ">=", "<>")).featuring("non-equi condition");
    }

    static Node and(Node left, Node right) {
        return Node.of(BOOLEAN, "(%s AND %s)", left, right);
    }

    /** An aggregate that is NULL over no rows. */
    Node summary(Type type) {
        boolean adds = (type == INT || type == DECIMAL) && dice.percent(50);
        String function = adds ? "SUM" : dice.pick("MAX", "MAX", "MIN");
        return Node.of(
                        type,
                        function + (adds && dice.percent(15) ? "(DISTINCT %s)%s" : "(%s)%s"),
                        value(type, 1),
                        filterClause())
                .featuring(function);
    }

    Node aggregate(Type type) {
        if (type == INT && dice.percent(25)) {
            Node count = dice.percent(40)
                    ? Node.text("COUNT(*)")
                    : Node.text(dice.pick("COUNT(%s)", "COUNT(%s)", "COUNT(DISTINCT %s)"), value(type(), 1));
            return Node.of(INT, "CAST(%s%s AS INT)", count, filterClause()).featuring("COUNT");
        }
        return summary(type);
    }

    private Node filterClause() {
        return dice.percent(15)
                ? Node.optional(" FILTER (WHERE %s)", condition(0)).featuring("FILTER")
                : Node.NOTHING;
    }

    private Node fieldOfCall(Type type, String path, int depth) {
        return Node.of(type, "%s." + path, nest(depth - 1))
                .in(Dialect.DUCKDB, "(%s)." + path)
                .featuring("field of a call");
    }

    /** The lower bound comes first, so that the range is not empty. */
    @SuppressWarnings("unchecked")
    private String bounds(Type type) {
        Object first = type.value(dice, false);
        Object second = type.value(dice, false);
        boolean ascend = ((Comparable<Object>) first).compareTo(second) <= 0;
        return type.literal(ascend ? first : second) + " AND " + type.literal(ascend ? second : first);
    }

    private Node operand(Type type) {
        return dice.percent(50) ? literal(type) : column(type);
    }

    private Node literals(Type type) {
        List<Node> literals =
                new ArrayList<>(dice.times(dice.percent(5) ? 25 : dice.between(1, 4), () -> literal(type)));
        if (dice.percent(8)) {
            literals.add(Node.of(type, type.literal(null)));
        }
        return Node.list(literals).shrinkingTo(list -> list.children().get(0));
    }
}
