package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.script.Script;
import io.flinklake.e2e.script.Script.Step;
import io.flinklake.e2e.script.ScriptRunner;
import io.flinklake.e2e.script.StreamJob;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;

/**
 * Runs streaming queries as one job that writes each to a lake table. The job follows one phase of changes, is restored
 * from a savepoint, and follows another. A result holds the table's rows after each phase, by Iceberg's own reader.
 */
record StreamHarness(List<Step> settings) implements Harness {
    private static final Duration POLL = Duration.ofMillis(250);

    /** Tables that are wrong and have not changed over this many checkpoints count as settled. */
    private static final int QUIET_CHECKPOINTS = Integer.getInteger("lake.test.quiet-checkpoints", 10);

    @Override
    public List<String> expected(Engines engines, Node query) {
        int keys = QueryShape.of(query).keys();
        return inEachPhase(engines.database, phase -> {
            engines.moveDuckDbTo(phase);
            List<String> rows = engines.duckDbRows(query);
            List<List<String>> keyValues = rows.stream()
                    .map(row -> List.of(row.split("\\|")).subList(0, keys))
                    .toList();
            if (keys > 0
                    && keyValues.stream()
                                    .filter(key -> !key.contains("NULL"))
                                    .distinct()
                                    .count()
                            < rows.size()) {
                throw new IllegalArgumentException("The key does not tell the rows apart");
            }
            return rows;
        });
    }

    @Override
    public List<List<String>> actual(Engines engines, List<Node> queries, List<List<String>> expected) {
        Database database = engines.database.usedBy(queries);
        Path folder = engines.newFolder();
        ScriptRunner lake = new ScriptRunner(folder);
        setup(database, queries).forEach(lake::run);
        List<List<String>> results =
                queries.stream().<List<String>>map(query -> new ArrayList<>()).toList();
        try {
            // Checkpoints come on request, as each costs a commit to every table that has changed.
            lake.run(Step.of("set", "execution.checkpointing.interval 1 h", ""));
            for (int phase = Database.STREAM_START; phase < database.phases(); phase++) {
                advance(database, queries, phase).forEach(lake::run);
                List<List<String>> tables = settle(folder, lake.lastJob(), phase, expected, results);
                IntStream.range(0, queries.size())
                        .forEach(query -> results.get(query).addAll(tables.get(query)));
            }
        } finally {
            lake.cancelAll();
        }
        return results;
    }

    @Override
    public void plan(Engines engines, Node query) {
        ScriptRunner lake = engines.lake(() -> setup(engines.database, List.of()));
        LakeSetup.views(List.of(query)).forEach(lake::run);
        lake.run(LakeSetup.ok("DROP TABLE IF EXISTS out0"));
        lake.run(sink(query, 0));
        lake.sessions().streaming().explainSql(lake.substitute(inserts(List.of(query))));
    }

    @Override
    public List<List<String>> neutral(Engines engines, List<Node> queries) {
        return queries.stream()
                .map(query -> inEachPhase(engines.database, phase -> engines.neutralStreamRows(query, phase)))
                .toList();
    }

    @Override
    public Script script(Engines engines, List<Node> queries) {
        List<Step> steps = setup(engines.database, queries);
        for (int phase = Database.STREAM_START; phase < engines.database.phases(); phase++) {
            steps.addAll(advance(engines.database, queries, phase));
            engines.moveDuckDbTo(phase);
            for (int query = 0; query < queries.size(); query++) {
                steps.add(Step.of("eventually", "", "SELECT * FROM out" + query)
                        .expecting(engines.duckDbRows(queries.get(query))));
            }
        }
        return new Script(steps);
    }

    @Override
    public boolean accepts(Node part) {
        return part.role() instanceof QueryShape && StreamQueries.isWritable(part);
    }

    private List<Step> setup(Database database, List<Node> queries) {
        List<Step> steps = new ArrayList<>(settings);
        // From 2.3 on, Flink asks for an ON CONFLICT clause unless it can derive the table's key from the query.
        steps.add(Step.of("set", "table.exec.sink.require-on-conflict false", ""));
        steps.addAll(LakeSetup.upTo(database, Database.STREAM_START));
        steps.addAll(LakeSetup.views(queries));
        IntStream.range(0, queries.size()).forEach(query -> steps.add(sink(queries.get(query), query)));
        return steps;
    }

    private static Step sink(Node query, int number) {
        QueryShape shape = QueryShape.of(query);
        return LakeSetup.ok("CREATE TABLE out%d (%s%s)"
                .formatted(
                        number,
                        shape.columns().stream().map(Column::declaration).collect(joining(", ")),
                        shape.keys() == 0
                                ? ""
                                : ", PRIMARY KEY (" + QueryShape.names(shape.keys(), "") + ") NOT ENFORCED"));
    }

    private static List<Step> advance(Database database, List<Node> queries, int phase) {
        if (phase == Database.STREAM_START) {
            return List.of(Step.of("job", "", inserts(queries)));
        }
        List<Step> steps = new ArrayList<>();
        if (phase == database.lastPhase()) {
            steps.add(Step.of("restore", "", inserts(queries)));
        }
        steps.addAll(LakeSetup.phase(database, phase));
        return steps;
    }

    private static String inserts(List<Node> queries) {
        return LakeSetup.together(IntStream.range(0, queries.size())
                .mapToObj(number -> {
                    // Flink refuses to write two columns that are both a table's rowtime.
                    String columns = QueryShape.of(queries.get(number)).columns().stream()
                            .map(column -> column.type() == Type.TIMESTAMP
                                    ? "CAST(" + column.name() + " AS TIMESTAMP(3))"
                                    : column.name())
                            .collect(joining(", "));
                    return "INSERT INTO out%d SELECT %s FROM (%s)"
                            .formatted(number, columns, queries.get(number).sql(Dialect.LAKE));
                })
                .toList());
    }

    /**
     * Commits until the tables are right twice in a row, or stay wrong. A table that was wrong in an earlier phase is
     * not waited for.
     */
    private static List<List<String>> settle(
            Path folder, StreamJob job, int phase, List<List<String>> expected, List<List<String>> earlier) {
        job.awaitRunning();
        List<SinkReader> sinks = IntStream.range(0, expected.size())
                .mapToObj(number -> new SinkReader(folder.resolve("warehouse/default/out" + number)))
                .toList();
        List<List<String>> last = List.of();
        int quiet = 0;
        while (true) {
            job.checkpoint();
            LockSupport.parkNanos(POLL.toNanos());
            job.checkNotFailed();
            List<List<String>> tables =
                    sinks.stream().map(sink -> tagged(phase, sink.rows())).toList();
            quiet = tables.equals(last) ? quiet + 1 : 0;
            last = tables;
            boolean right = IntStream.range(0, tables.size())
                    .filter(query -> earlier.get(query).equals(between(expected.get(query), 0, phase - 1)))
                    .allMatch(query -> tables.get(query).equals(between(expected.get(query), phase, phase)));
            if (quiet >= (right ? 1 : QUIET_CHECKPOINTS)) {
                return tables;
            }
        }
    }

    private static List<String> inEachPhase(Database database, IntFunction<List<String>> rows) {
        return IntStream.range(Database.STREAM_START, database.phases())
                .boxed()
                .flatMap(phase -> tagged(phase, rows.apply(phase)).stream())
                .toList();
    }

    private static List<String> tagged(int phase, List<String> rows) {
        return rows.stream().map(row -> phase + ": " + row).toList();
    }

    private static List<String> between(List<String> tagged, int firstPhase, int lastPhase) {
        return tagged.stream()
                .filter(row -> {
                    int phase = Integer.parseInt(row.substring(0, row.indexOf(':')));
                    return phase >= firstPhase && phase <= lastPhase;
                })
                .toList();
    }

    /** Reads a table again only after a commit. */
    private static final class SinkReader {
        private final IcebergTable table;
        private Snapshot read;
        private List<String> rows = List.of();

        SinkReader(Path folder) {
            table = IcebergTable.load(folder);
        }

        List<String> rows() {
            Snapshot current = table.table().currentSnapshot();
            if (!Objects.equals(current, read)) {
                read = current;
                rows = table.rows();
            }
            return rows;
        }
    }
}
