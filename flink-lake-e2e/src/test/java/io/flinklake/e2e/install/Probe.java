package io.flinklake.e2e.install;

import static java.util.stream.Collectors.joining;

import io.flinklake.bootstrap.LakeEnvironment;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import io.flinklake.e2e.QueryResults;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** A user's program, for a JVM of its own. It notes what each statement gave, and judges nothing. */
final class Probe {
    static final String DONE = "done";
    private static final String MERGE = "MERGE INTO %s AS t USING (VALUES (1, 'merged'), (5, 'new')) AS s (id, v)"
            + " ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.v"
            + " WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, s.v)";

    private final Properties notes = new Properties();
    private final Installation.Way way;
    private final Path folder;

    private Probe(Installation.Way way, Path folder) {
        this.way = way;
        this.folder = folder;
    }

    public static void main(String[] arguments) throws Exception {
        Probe probe = new Probe(Installation.Way.valueOf(arguments[0]), Path.of(arguments[1]));
        probe.otherTables();
        if (probe.way != Installation.Way.UNFIT) {
            try (MiniCluster cluster = EmbeddedCluster.start(1, "256m")) {
                DirectSubmission.to(cluster);
                probe.lakeTables();
            }
        }
        probe.note("dialect", () -> probe.session(Map.of("table.sql-dialect", "hive")));
        try (Writer out = Files.newBufferedWriter(probe.folder.resolve("notes"))) {
            probe.notes.store(out, null);
        }
    }

    private void otherTables() {
        TableEnvironment session = session(Map.of());
        session.executeSql("CREATE TABLE other (id INT, v STRING)"
                + " WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '/absent')");
        run(session, "other.merge", MERGE.formatted("other"));
        run(session, "other.delete", "DELETE FROM other WHERE id = 1");
        note("other.plan", () -> otherPlan(session));
    }

    private static String otherPlan(TableEnvironment session) {
        session.executeSql("CREATE TABLE numbers (id INT) WITH ('connector' = 'datagen', 'number-of-rows' = '9')");
        return session.explainSql("SELECT COUNT(*) FROM numbers a JOIN numbers b ON a.id = b.id"
                + " WHERE a.id IN (1, 2) GROUP BY a.id LIMIT 3");
    }

    private void lakeTables() {
        TableEnvironment session = session(Map.of());
        session.executeSql(lake("t", ""));
        session.executeSql(lake("computed", ", twice AS id * 2"));
        run(session, "insert", "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (-1, 'unlisted')");
        run(session, "merge", MERGE.formatted("t"));
        run(session, "delete", "DELETE FROM t WHERE id = 2");
        run(session, "update", "UPDATE t SET v = 'updated' WHERE id = 3");
        run(session, "computed.delete", "DELETE FROM computed WHERE twice = 8");
        if (way == Installation.Way.JAR_LAST) {
            run(session, "computed.update", "UPDATE computed SET v = 'x' WHERE twice = 8");
        }
        String ids = IntStream.range(0, 2000).mapToObj(Integer::toString).collect(joining(", "));
        note(
                "rows",
                () ->
                        QueryResults.fetch(
                                        session.executeSql("SELECT * FROM t WHERE id IN (" + ids + ")"),
                                        Duration.ofSeconds(1))
                                .stream()
                                .map(row -> row.getField(0) + " " + row.getField(1))
                                .sorted()
                                .collect(joining(", ")));
        note("other.plan.later", () -> otherPlan(session));
        run(session, "replace.path", lake("t", "").replace("CREATE", "REPLACE") + " AS SELECT 9 AS id, 'x' AS v");
        replacements();

        StreamExecutionEnvironment execution = StreamExecutionEnvironment.getExecutionEnvironment();
        StreamTableEnvironment bridge = way == Installation.Way.ENTRY_POINT
                ? LakeEnvironment.create(execution, EnvironmentSettings.inBatchMode())
                : StreamTableEnvironment.create(execution, EnvironmentSettings.inBatchMode());
        bridge.executeSql(lake("t", ""));
        run(bridge, "merge.first", "EXPLAIN " + MERGE.formatted("t"));
        bridge.explainSql("SELECT * FROM t");
        run(bridge, "bridge.merge", "EXPLAIN " + MERGE.formatted("t"));
    }

    /** In a session of its own, so that no code of ours but the catalog has met it. */
    private void replacements() {
        TableEnvironment session = session(Map.of());
        session.executeSql(
                "CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '%s')".formatted(folder.resolve("c")));
        session.useCatalog("c");
        session.executeSql("CREATE TABLE r (id INT)");
        run(session, "replace", "REPLACE TABLE r AS SELECT 1 AS n");
        run(session, "replace.failing", "REPLACE TABLE r AS SELECT CAST(x AS INT) AS n FROM (VALUES ('x')) v (x)");
        note("replace.rows", () -> QueryResults.fetch(session.executeSql("SELECT n FROM r"), Duration.ofSeconds(1)));
    }

    private String lake(String name, String moreColumns) {
        return "CREATE TABLE %s (id INT, v STRING%s) WITH ('connector' = 'lake', 'path' = '%s')"
                .formatted(name, moreColumns, folder.resolve("table"));
    }

    private TableEnvironment session(Map<String, String> options) {
        Configuration all = Configuration.fromMap(options);
        all.setString("parallelism.default", "1");
        all.setString("restart-strategy.type", "none");
        EnvironmentSettings settings = EnvironmentSettings.newInstance()
                .inBatchMode()
                .withConfiguration(all)
                .build();
        return way == Installation.Way.ENTRY_POINT
                ? LakeEnvironment.create(settings)
                : TableEnvironment.create(settings);
    }

    private void run(TableEnvironment session, String name, String statement) {
        note(name, () -> {
            session.executeSql(statement).await();
            return DONE;
        });
    }

    private void note(String name, Callable<?> action) {
        try {
            notes.setProperty(name, String.valueOf(action.call()));
        } catch (Exception e) {
            System.err.println(name + ": " + ExceptionUtils.stringifyException(e));
            notes.setProperty(name, e.toString());
        }
    }
}
