package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A column, or a field of a ROW. A value of a ROW is a map from its fields' names.
 *
 * @param type null for a ROW, which has fields instead
 * @param expression null unless the column is computed
 */
record Column(String name, Type type, List<Column> fields, boolean notNull, Node expression) {
    static Column of(String name, Type type) {
        return new Column(name, type, List.of(), false, null);
    }

    static Column row(String name, List<Column> fields) {
        return new Column(name, null, fields, false, null);
    }

    Column required() {
        return new Column(name, type, fields, true, expression);
    }

    Column computedAs(Node expression) {
        return new Column(name, type, fields, notNull, expression);
    }

    boolean isRow() {
        return type == null;
    }

    boolean isStored() {
        return expression == null;
    }

    /** The column itself, or all simple fields within it, named by their paths. */
    Stream<Column> leaves() {
        return isRow()
                ? fields.stream()
                        .flatMap(Column::leaves)
                        .map(leaf -> of(name + "." + leaf.name, leaf.type).computedAs(expression))
                : Stream.of(this);
    }

    String declaration() {
        return name
                + (isStored() ? " " + typeSql() + (notNull ? " NOT NULL" : "") : " AS " + expression.sql(Dialect.LAKE));
    }

    Object value(Dice dice, boolean tame) {
        if (!notNull && !tame && dice.percent(isRow() ? 10 : 18)) {
            return null;
        }
        return isRow() ? values(fields, dice, tame) : type.value(dice, tame);
    }

    static Map<String, Object> values(List<Column> columns, Dice dice, boolean tame) {
        Map<String, Object> values = new LinkedHashMap<>();
        columns.forEach(column -> values.put(column.name, column.value(dice, tame)));
        return values;
    }

    String literal(Object value) {
        if (!isRow()) {
            return type.literal(value);
        }
        return "CAST(%s AS %s)".formatted(value == null ? "NULL" : "ROW" + tuple(fields, (Map<?, ?>) value), typeSql());
    }

    static String tuple(List<Column> columns, Map<?, ?> values) {
        return columns.stream()
                .map(column -> column.literal(values.get(column.name)))
                .collect(joining(", ", "(", ")"));
    }

    private String typeSql() {
        return isRow() ? fields.stream().map(Column::declaration).collect(joining(", ", "ROW(", ")")) : type.sql;
    }
}
