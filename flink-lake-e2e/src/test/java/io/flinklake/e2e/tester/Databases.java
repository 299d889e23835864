package io.flinklake.e2e.tester;

import io.flinklake.e2e.tester.Table.Kind;
import io.flinklake.e2e.tester.Table.Layout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Generates schemas and data. */
final class Databases {
    /** The table of a streaming database that no longer changes once streams run, and so can be looked up. */
    static final String DIMENSION = "dim";

    static final int LATENESS_MINUTES = 30;
    private static final int PHASE_MINUTES = 60;

    private final Dice dice;

    Databases(Dice dice) {
        this.dice = dice;
    }

    Database forBatch() {
        List<Integer> phases = List.of(0, 1, 2);
        return new Database(
                List.of(
                        table("t0", Kind.UPDATING, true, 3, phases),
                        table("t1", dice.pick(List.of(Kind.UPDATING, Kind.WATERLINE)), dice.percent(30), 3, phases),
                        table("t2", Kind.APPEND_ONLY, false, 3, phases)),
                3);
    }

    Database forStreaming() {
        Supplier<List<Integer>> phases = () -> dice.percent(15) ? List.of(2, 3) : List.of(1, 2, 3);
        return new Database(
                List.of(
                        table("t0", Kind.UPDATING, true, 4, phases.get()),
                        table(
                                "t1",
                                dice.percent(30) ? Kind.UPDATING : Kind.WATERLINE,
                                dice.percent(40),
                                4,
                                phases.get()),
                        table("t2", Kind.APPEND_ONLY, false, 4, phases.get()),
                        table("feed", Kind.FEED, true, 4, List.of(1, 2, 3)),
                        table(DIMENSION, Kind.UPDATING, dice.percent(75), 4, List.of(0, 1))),
                4);
    }

    private Table table(String name, Kind kind, boolean keyed, int phases, List<Integer> changing) {
        List<Column> columns = storedColumns(kind);
        List<String> key = keyed ? key(columns) : List.of();
        columns.replaceAll(column -> key.contains(column.name()) ? column.required() : column);
        // A table that is found by its path does not exist before its first rows.
        boolean inCatalog = kind != Kind.FEED && (changing.get(0) > Database.STREAM_START || dice.percent(75));
        Layout layout = kind == Kind.FEED ? new Layout(false, Map.of(), null, null, false) : layout(columns, inCatalog);
        Table table = new Table(name, kind, columns, key, layout, List.of());
        return table.withColumns(Stream.concat(columns.stream(), computedColumns(columns).stream())
                        .toList())
                .withHistories(histories(table, phases, changing));
    }

    private List<Column> storedColumns(Kind kind) {
        Column time = Column.of("ts", Type.TIMESTAMP);
        List<Column> columns = new ArrayList<>(List.of(
                Column.of("id", Type.INT).required(),
                Column.of("k", Type.STRING),
                Column.of("v", Type.INT),
                kind == Kind.WATERLINE ? time.required() : time));
        for (Column column :
                List.of(Column.of("w", Type.INT), Column.of("d", Type.DECIMAL), Column.of("flag", Type.BOOLEAN))) {
            if (dice.percent(55)) {
                columns.add(dice.between(1, columns.size()), dice.percent(20) ? column.required() : column);
            }
        }
        if (dice.percent(70)) {
            List<Column> fields = List.of(
                    Column.of("city", Type.STRING),
                    Column.row("geo", List.of(Column.of("v", Type.INT), Column.of("tag", Type.any(dice)))));
            Column home = Column.row("home", fields);
            columns.add(dice.between(0, columns.size()), home);
            if (dice.percent(40)) {
                columns.add(Column.row("office", fields));
            }
            // Once a field is projected out of its ROW, Flink names it by its path with underscores.
            home.leaves()
                    .filter(leaf -> dice.percent(55))
                    .forEachOrdered(leaf -> columns.add(Column.of(leaf.name().replace('.', '_'), leaf.type())));
            if (dice.percent(15)) {
                columns.add(Column.row("home_geo", fields.get(1).fields()));
            }
        }
        return columns;
    }

    private List<String> key(List<Column> columns) {
        List<String> colliding = columns.stream()
                .filter(column -> column.name().contains("_"))
                .filter(column -> column.type() == Type.INT || column.type() == Type.STRING)
                .map(Column::name)
                .toList();
        return dice.either(6, () -> List.of("id"))
                .or(1, () -> List.of("k", "id"))
                .or(colliding.isEmpty() ? 0 : 3, () -> List.of(dice.pick(colliding)))
                .roll();
    }

    private List<Column> computedColumns(List<Column> stored) {
        Expressions expressions = new Expressions(dice, Scope.of("", stored));
        List<Column> computed = new ArrayList<>();
        if (dice.percent(40)) {
            Type type = Type.any(dice);
            computed.add(Column.of("calc", type).computedAs(expressions.function(type, 1)));
        }
        List<Column> rows = stored.stream()
                .filter(column -> List.of("home", "office").contains(column.name()))
                .toList();
        if (rows.size() == 2 && dice.percent(60)) {
            Node chosen = Node.text("CASE WHEN %s THEN home ELSE office END", expressions.condition(0));
            computed.add(Column.row("place", rows.get(0).fields()).computedAs(chosen));
        } else if (dice.percent(25)) {
            computed.add(Column.row("nested", Nest.FIELDS).computedAs(expressions.nest(0)));
        }
        return computed;
    }

    private Layout layout(List<Column> columns, boolean inCatalog) {
        List<Column> simple = columns.stream().filter(column -> !column.isRow()).toList();
        Map<String, String> options = new TreeMap<>();
        if (dice.percent(30)) {
            options.put("format-version", "2");
        }
        if (dice.percent(40)) {
            options.put("sort-by", dice.pick(simple).name() + dice.pick("", " DESC"));
        }
        if (dice.percent(50)) {
            options.put("write.parquet.page-row-limit", "2");
            options.put("write.parquet.row-group-row-limit", "4");
        }
        if (dice.percent(20)) {
            options.put("write.parquet.bloom-filter-enabled.column." + dice.pick("k", "v"), "true");
        }
        Column partition = null;
        if (dice.percent(20)) {
            options.put("partitioning", dice.pick("bucket(2, id)", "truncate(8, v)", "hour(ts)", "truncate(1, k)"));
        } else if (dice.percent(25)) {
            partition = dice.pick(simple.stream()
                    .filter(column -> column.type() == Type.STRING || column.type() == Type.BOOLEAN)
                    .toList());
        }
        return new Layout(inCatalog, options, partition, dice.percent(35) ? dice.pick(simple) : null, dice.percent(50));
    }

    /** A stream's first rows are tame, so that the later ones break whatever was concluded from them. */
    private List<List<Map<String, Object>>> histories(Table table, int phases, List<Integer> changing) {
        boolean startsTame = phases > 3 || dice.percent(40);
        List<List<Map<String, Object>>> histories = new ArrayList<>();
        AtomicInteger ids = new AtomicInteger();
        for (int born : changing) {
            int count = born == changing.get(0) ? dice.between(4, 7) : dice.between(2, 4);
            for (int row = 0; row < count; row++) {
                List<Map<String, Object>> history = new ArrayList<>(Collections.nCopies(born, null));
                boolean tame = startsTame && born == changing.get(0) && born <= Database.STREAM_START;
                history.add(row(table, ids.incrementAndGet(), born, tame));
                for (int phase = born + 1; phase < phases; phase++) {
                    Map<String, Object> last = history.get(phase - 1);
                    history.add(
                            changing.contains(phase) && mayChange(table, last, phase)
                                    ? next(table, last, phase, ids)
                                    : last);
                }
                histories.addAll(Collections.nCopies(table.key().isEmpty() && dice.percent(15) ? 2 : 1, history));
            }
        }
        return histories;
    }

    private static boolean mayChange(Table table, Map<String, Object> row, int phase) {
        String waterline = Type.time(phase * PHASE_MINUTES - LATENESS_MINUTES);
        return row != null
                && table.kind() != Kind.APPEND_ONLY
                && (table.kind() != Kind.WATERLINE || ((String) row.get("ts")).compareTo(waterline) >= 0);
    }

    private Map<String, Object> next(Table table, Map<String, Object> last, int phase, AtomicInteger ids) {
        return dice.either(4, () -> last)
                .or(1, () -> null)
                .or(4, () -> {
                    Map<String, Object> updated = row(table, (int) last.get("id"), phase, false);
                    updated.replaceAll((column, value) -> dice.percent(45) ? last.get(column) : value);
                    return updated;
                })
                .or(
                        table.kind() == Kind.FEED ? 3 : 1,
                        () -> identified(table, new LinkedHashMap<>(last), ids.incrementAndGet()))
                .roll();
    }

    private Map<String, Object> row(Table table, int id, int phase, boolean tame) {
        Map<String, Object> row = Column.values(table.stored(), dice, tame);
        if (table.kind() == Kind.WATERLINE) {
            row.put("ts", Type.time(phase * PHASE_MINUTES + 15 * dice.between(0, 3)));
        }
        return identified(table, row, id);
    }

    /** Derives a key of one column from the id, which makes it unique. */
    private static Map<String, Object> identified(Table table, Map<String, Object> row, int id) {
        row.put("id", id);
        if (table.key().size() == 1) {
            row.compute(table.key().get(0), (column, old) -> old instanceof String ? letters(id) : id);
        }
        return row;
    }

    private static String letters(int id) {
        return Integer.toString(id + 9, Character.MAX_RADIX);
    }
}
