package io.flinklake.e2e.tester;

import io.flinklake.e2e.script.Script;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.api.common.time.Deadline;

/** Makes a failure's statements, tables and rows smaller, one step at a time, for as long as it fails alike. */
final class Shrinker implements AutoCloseable {
    private final Harness harness;
    private final Path folder;
    private final Deadline deadline;
    private Engines engines;
    private List<Node> statements;
    private Verdict verdict;

    Shrinker(Harness harness, Database database, Judge.Finding failure, Path folder, Duration patience) {
        this.harness = harness;
        this.folder = folder;
        deadline = Deadline.fromNow(patience);
        engines = new Engines(database, folder);
        statements = failure.statements();
        verdict = failure.verdict();
    }

    /** Stops early once the time is up, and what it has by then still fails. */
    void shrink() {
        removeChunks(() -> statements, rest -> !rest.isEmpty() && tryStatements(rest));
        tryDatabase(engines.database.usedBy(statements));
        if (statements.size() == 1) {
            promoteParts();
        }
        for (int statement = 0; statement < statements.size(); statement++) {
            simplify(statement);
        }
        tryDatabase(engines.database.usedBy(statements));
        for (Table each : engines.database.tables()) {
            shrinkTable(() -> engines.database.tables().stream()
                    .filter(table -> table.name().equals(each.name()))
                    .findFirst()
                    .orElseThrow());
        }
    }

    Script script() {
        return harness.script(engines, statements);
    }

    List<Node> statements() {
        return statements;
    }

    Verdict verdict() {
        return verdict;
    }

    @Override
    public void close() {
        engines.close();
    }

    /** Tries each subquery in place of the whole statement, smallest first. */
    private void promoteParts() {
        List<Node> parts = statements
                .get(0)
                .nodes()
                .skip(1)
                .filter(harness::accepts)
                .sorted(Comparator.comparingInt(Node::size))
                .toList();
        for (Node part : parts) {
            if (tryStatements(List.of(part))) {
                return;
            }
        }
    }

    private void simplify(int statement) {
        int position = 0;
        while (position < statements.get(statement).size() && deadline.hasTimeLeft()) {
            Node root = statements.get(statement);
            int at = position;
            boolean smaller = replacements(root.nodes().toList().get(at)).anyMatch(replacement -> {
                List<Node> changed = new ArrayList<>(statements);
                changed.set(statement, root.replacing(at, replacement));
                return tryStatements(changed);
            });
            position += smaller ? 0 : 1;
        }
    }

    private static Stream<Node> replacements(Node node) {
        Stream<Node> parts = node.nodes()
                .skip(1)
                .filter(part -> node.role() != null && node.role().equals(part.role()))
                .limit(4);
        // A literal is not worth a run, and a bare column reads no worse than one.
        boolean worthwhile = node.simpler() != null
                && !(node.role() instanceof Type
                        && node.size() == 1
                        && node.features().isEmpty());
        return Stream.concat(worthwhile ? Stream.of(node.simpler().apply(node)) : Stream.empty(), parts);
    }

    private void shrinkTable(Supplier<Table> table) {
        boolean smaller = true;
        while (smaller) {
            smaller = table.get()
                    .layout()
                    .simpler()
                    .anyMatch(layout -> tryTable(table.get().withLayout(layout)));
        }
        tryTable(withoutUnusedColumns(table.get()));
        // Copies of a row share an id, by which they are deleted, so they stay or go together.
        removeChunks(
                () -> table.get().histories().stream().distinct().toList(),
                rest -> tryTable(table.get()
                        .withHistories(table.get().histories().stream()
                                .filter(rest::contains)
                                .toList())));
    }

    private Table withoutUnusedColumns(Table table) {
        List<Node> uses = new ArrayList<>(statements);
        table.columns().stream()
                .filter(column -> !column.isStored() && Database.mentions(statements, column.name()))
                .forEach(column -> uses.add(column.expression()));
        uses.add(Node.text("id " + table.key() + table.layout() + (table.kind() == Table.Kind.WATERLINE ? " ts" : "")));
        return table.withColumns(table.columns().stream()
                .filter(column -> Database.mentions(uses, column.name()))
                .toList());
    }

    /** Delta debugging: tries to leave out each half of the items, then each quarter, and so on. */
    private static <T> void removeChunks(Supplier<List<T>> items, Predicate<List<T>> accept) {
        for (int chunk = (items.get().size() + 1) / 2; chunk > 0; chunk /= 2) {
            int start = 0;
            while (start < items.get().size()) {
                List<T> rest = new ArrayList<>(items.get());
                rest.subList(start, Math.min(start + chunk, rest.size())).clear();
                start += accept.test(rest) ? 0 : chunk;
            }
        }
    }

    private boolean tryTable(Table table) {
        return tryDatabase(engines.database.replacing(table));
    }

    private boolean tryDatabase(Database database) {
        if (database.equals(engines.database)) {
            return false;
        }
        Engines other = new Engines(database, folder);
        boolean fails = failsAlike(other, statements);
        (fails ? engines : other).close();
        engines = fails ? other : engines;
        return fails;
    }

    private boolean tryStatements(List<Node> changed) {
        boolean fails = failsAlike(engines, changed);
        statements = fails ? changed : statements;
        return fails;
    }

    private boolean failsAlike(Engines tried, List<Node> changed) {
        if (deadline.isOverdue()) {
            return false;
        }
        Verdict now = new Judge(harness, tried).verdict(changed);
        verdict = now.isLike(verdict) ? now : verdict;
        return now.isLike(verdict);
    }
}
