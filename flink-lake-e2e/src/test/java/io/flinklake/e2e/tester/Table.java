package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A generated table, with its rows in each phase of the test.
 *
 * @param key the primary key's columns, if it has one
 * @param histories each follows one row through the phases, and holds null where the row does not exist. A row's
 *     {@code id} is shared only by its exact copies
 */
record Table(
        String name,
        Kind kind,
        List<Column> columns,
        List<String> key,
        Layout layout,
        List<List<Map<String, Object>>> histories) {

    enum Kind {
        UPDATING,
        APPEND_ONLY,
        /** Updating, with a waterline on {@code ts}. */
        WATERLINE,
        /** No lake table: Debezium's change events in files. An update may change the key. */
        FEED
    }

    /**
     * What must not change any result.
     *
     * @param partition the column that the table is partitioned by; may be null
     * @param index the key of the index {@code ix}; may be null
     */
    record Layout(boolean inCatalog, Map<String, String> options, Column partition, Column index, boolean covering) {
        Stream<Layout> simpler() {
            Stream<Layout> fewerOptions = options.keySet().stream().map(option -> {
                Map<String, String> rest = new TreeMap<>(options);
                rest.remove(option);
                return new Layout(inCatalog, rest, partition, index, covering);
            });
            return Stream.concat(
                            Stream.of(
                                    new Layout(inCatalog, Map.of(), null, null, false),
                                    new Layout(inCatalog, options, null, index, covering),
                                    new Layout(inCatalog, options, partition, null, false)),
                            fewerOptions)
                    .filter(layout -> !layout.equals(this));
        }
    }

    /** What one row was before a phase and is after it. Either may be null. */
    record Change(Map<String, Object> before, Map<String, Object> after) {}

    List<Column> stored() {
        return columns.stream().filter(Column::isStored).toList();
    }

    List<Map<String, Object>> rows(int phase) {
        return histories.stream()
                .map(history -> history.get(phase))
                .filter(Objects::nonNull)
                .toList();
    }

    List<Change> changes(int phase) {
        return histories.stream()
                .map(history -> new Change(phase == 0 ? null : history.get(phase - 1), history.get(phase)))
                .filter(change -> !Objects.equals(change.before, change.after))
                .toList();
    }

    boolean keepsKey(Change change) {
        return change.before != null
                && change.after != null
                && !key.isEmpty()
                && key.stream().allMatch(column -> change.before.get(column).equals(change.after.get(column)));
    }

    /** The table's name in the references for its state after this phase. */
    String nameAt(int phase) {
        return name + "_at" + phase;
    }

    /** The columns and the key, as in a DDL. */
    String schema() {
        return columns.stream().map(Column::declaration).collect(joining(", "))
                + (key.isEmpty() ? "" : ", PRIMARY KEY (" + String.join(", ", key) + ") NOT ENFORCED");
    }

    String values(List<Map<String, Object>> rows) {
        return rows.stream().map(row -> Column.tuple(stored(), row)).collect(joining(",\n  ", "VALUES\n  ", ""));
    }

    Table withColumns(List<Column> columns) {
        return new Table(name, kind, columns, key, layout, histories);
    }

    Table withLayout(Layout layout) {
        return new Table(name, kind, columns, key, layout, histories);
    }

    Table withHistories(List<List<Map<String, Object>>> histories) {
        return new Table(name, kind, columns, key, layout, histories);
    }
}
