package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A table's rows and changes as lines of JSON, for Flink's file system connector. */
final class Json {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    private Json() {}

    static String rows(Table table, int phase) {
        return table.rows(phase).stream().map(row -> row(table, row).toString()).collect(joining("\n"));
    }

    /**
     * One phase's changes as Debezium's events.
     *
     * @param updatesKeys whether a row with a new key is one update, and not a delete and an insert
     */
    static String events(Table table, int phase, boolean updatesKeys) {
        List<String> events = new ArrayList<>();
        for (Table.Change change : table.changes(phase)) {
            if (change.before() != null && change.after() != null && (updatesKeys || table.keepsKey(change))) {
                events.add(event(table, "u", change.before(), change.after()));
                continue;
            }
            if (change.before() != null) {
                events.add(event(table, "d", change.before(), null));
            }
            if (change.after() != null) {
                events.add(event(table, "c", null, change.after()));
            }
        }
        return String.join("\n", events);
    }

    private static String event(Table table, String operation, Map<String, Object> before, Map<String, Object> after) {
        ObjectNode event = MAPPER.createObjectNode().put("op", operation);
        event.set("before", row(table, before));
        event.set("after", row(table, after));
        return event.toString();
    }

    private static ObjectNode row(Table table, Map<String, Object> row) {
        return row == null
                ? null
                : MAPPER.<ObjectNode>valueToTree(row)
                        .retain(table.stored().stream().map(Column::name).toList());
    }
}
