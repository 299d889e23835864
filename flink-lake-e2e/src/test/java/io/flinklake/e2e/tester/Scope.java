package io.flinklake.e2e.tester;

import java.util.List;
import java.util.stream.Stream;

/** The columns and fields that an expression can name, under their qualified names. */
record Scope(List<Column> columns) {
    /** @param alias empty for unqualified names */
    static Scope of(String alias, List<Column> columns) {
        String prefix = alias.isEmpty() ? "" : alias + ".";
        return new Scope(columns.stream()
                .flatMap(Column::leaves)
                .map(leaf -> Column.of(prefix + leaf.name(), leaf.type()).computedAs(leaf.expression()))
                .toList());
    }

    Scope and(Scope other) {
        return new Scope(Stream.concat(columns.stream(), other.columns.stream()).toList());
    }

    /** Without the fields of ROWs, which Flink cannot refer to from a subquery. */
    Scope topLevel() {
        return new Scope(columns.stream().filter(column -> !isField(column)).toList());
    }

    List<Column> of(Type type) {
        return columns.stream().filter(column -> column.type() == type).toList();
    }

    /** A reference whose variant is the column with a colliding name, or else any other of its type. */
    Node reference(Column column, Dice dice) {
        Node reference = Node.of(column.type(), column.name());
        List<Column> others = of(column.type()).stream()
                .filter(other -> !other.name().equals(column.name()))
                .toList();
        List<Column> colliding = others.stream()
                .filter(other -> flat(other).equals(flat(column)))
                .toList();
        if (isField(column)) {
            reference = reference.featuring("field");
        }
        if (!column.isStored()) {
            reference = reference.featuring("computed column");
        }
        return others.isEmpty()
                ? reference
                : reference.varying(() -> reference(dice.pick(colliding.isEmpty() ? others : colliding), dice));
    }

    private static boolean isField(Column column) {
        return column.name().indexOf('.') != column.name().lastIndexOf('.');
    }

    private static String flat(Column column) {
        return column.name().replace('.', '_');
    }
}
