package io.flinklake.e2e.tester;

import java.util.List;
import java.util.regex.Pattern;

/** Generated tables, whose rows change in phases. */
record Database(List<Table> tables, int phases) {
    /** A stream starts once this phase is loaded, and follows the later ones. */
    static final int STREAM_START = 1;

    int lastPhase() {
        return phases - 1;
    }

    /** The variable of a script that holds a time just after this phase. */
    static String mark(int phase) {
        return "phase" + phase;
    }

    Database replacing(Table changed) {
        return new Database(
                tables.stream()
                        .map(table -> table.name().equals(changed.name()) ? changed : table)
                        .toList(),
                phases);
    }

    /** Leaves out the tables that none of the statements names. */
    Database usedBy(List<Node> statements) {
        return new Database(
                tables.stream()
                        .filter(table -> mentions(statements, table.name()))
                        .toList(),
                phases);
    }

    static boolean mentions(List<Node> pieces, String name) {
        Pattern word = Pattern.compile("\\b" + name + "\\b");
        return pieces.stream()
                .flatMap(Node::nodes)
                .anyMatch(
                        node -> word.matcher(node.templates().get(Dialect.LAKE)).find());
    }
}
