package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.script.Script.Step;
import io.flinklake.e2e.tester.Table.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The records of a script that build a database out of lake tables. */
final class LakeSetup {
    private LakeSetup() {}

    /** Creates the tables, and loads them up to this phase. */
    static List<Step> upTo(Database database, int lastPhase) {
        List<Step> steps = new ArrayList<>();
        steps.add(ok("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '${tmp}/warehouse')"));
        steps.add(ok("USE CATALOG lake"));
        steps.add(ok(Nest.IN_FLINK));
        database.tables().forEach(table -> steps.add(ok(declaration(table))));
        for (int phase = 0; phase <= lastPhase; phase++) {
            steps.addAll(phase(database, phase));
            // Early, so that one part of an index comes from its build and the rest from later writes.
            if (phase == Math.min(lastPhase, Database.STREAM_START)) {
                database.tables().stream()
                        .filter(table -> table.layout().index() != null)
                        .forEach(table -> steps.add(ok(index(table))));
            }
            steps.add(Step.of("mark", Database.mark(phase), ""));
            for (Table table : database.tables()) {
                if (table.layout().inCatalog()) {
                    steps.add(ok("CALL sys.create_branch('default.%s', '%s')"
                            .formatted(table.name(), Database.mark(phase))));
                }
            }
        }
        return steps;
    }

    /** Brings the tables from the phase before to this one. */
    static List<Step> phase(Database database, int phase) {
        List<Step> steps = new ArrayList<>();
        List<String> inserts = new ArrayList<>();
        for (Table table : database.tables()) {
            if (table.kind() == Kind.FEED) {
                String events = Json.events(table, phase, true);
                if (!events.isEmpty()) {
                    steps.add(Step.of("file", "${tmp}/%s/%d.json".formatted(table.name(), phase), events));
                }
                continue;
            }
            String removed = table.changes(phase).stream()
                    .filter(change -> change.before() != null && !table.keepsKey(change))
                    .map(change -> change.before().get("id").toString())
                    .distinct()
                    .collect(joining(", "));
            if (!removed.isEmpty()) {
                steps.add(ok("DELETE FROM %s WHERE id IN (%s)".formatted(table.name(), removed)));
            }
            List<Map<String, Object>> added = table.changes(phase).stream()
                    .map(Table.Change::after)
                    .filter(Objects::nonNull)
                    .toList();
            if (!added.isEmpty()) {
                inserts.add("INSERT INTO %s %s".formatted(table.name(), table.values(added)));
            }
        }
        if (!inserts.isEmpty()) {
            steps.add(ok(together(inserts)));
        }
        return steps;
    }

    static List<Step> views(List<Node> statements) {
        return statements.stream()
                .flatMap(statement -> statement.views(Dialect.LAKE))
                .distinct()
                .map(LakeSetup::ok)
                .toList();
    }

    static String together(List<String> inserts) {
        return inserts.size() == 1
                ? inserts.get(0)
                : "EXECUTE STATEMENT SET BEGIN\n" + String.join(";\n", inserts) + ";\nEND";
    }

    static Step ok(String statement) {
        return Step.of("ok", "", statement);
    }

    /** The table's folder, relative to the script's. */
    static String folder(Table table) {
        return (table.layout().inCatalog() ? "warehouse/default/" : "") + table.name();
    }

    private static String declaration(Table table) {
        Map<String, String> options = new TreeMap<>(table.layout().options());
        if (!table.layout().inCatalog()) {
            options.put("connector", table.kind() == Kind.FEED ? "neutral" : "lake");
            options.put("path", "${tmp}/" + folder(table));
        }
        options.putAll(
                switch (table.kind()) {
                    case UPDATING -> Map.of();
                    case APPEND_ONLY -> Map.of("append-only", "true");
                    case WATERLINE -> Map.of("waterline.lateness", Databases.LATENESS_MINUTES + " min");
                    case FEED -> Map.of("format", "debezium-json");
                });
        options.put(table.kind() == Kind.FEED ? "source.monitor-interval" : "scan.discovery-interval", "200 ms");
        Column partition = table.layout().partition();
        return "CREATE %sTABLE %s (%s%s)%s\nWITH (%s)"
                .formatted(
                        table.layout().inCatalog() ? "" : "TEMPORARY ",
                        table.name(),
                        table.schema(),
                        table.kind() == Kind.WATERLINE ? ", WATERMARK FOR ts AS SOURCE_WATERMARK()" : "",
                        partition == null ? "" : " PARTITIONED BY (" + partition.name() + ")",
                        options.entrySet().stream()
                                .map(option -> "'%s' = '%s'".formatted(option.getKey(), option.getValue()))
                                .collect(joining(", ")));
    }

    private static String index(Table table) {
        String key = table.layout().index().name();
        String others = table.stored().stream()
                .map(Column::name)
                .filter(name -> !name.equals(key))
                .collect(joining(", "));
        return "CREATE INDEX ix ON %s (%s)%s"
                .formatted(
                        table.name(),
                        key,
                        table.layout().covering() && !others.isEmpty() ? " INCLUDE (" + others + ")" : "");
    }
}
