package io.flinklake.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.CompiledPlan;
import org.apache.flink.table.api.StatementSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Writes the archive of a new release, for {@link StoredReleasesITCase}. An archive is never written twice. */
@EnabledIfSystemProperty(named = "lake.test.release", matches = ".+")
class StoreReleaseITCase extends StreamCase {
    private static final List<String> HISTORY = List.of(
            "CREATE TABLE events (id BIGINT PRIMARY KEY NOT ENFORCED, k INT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()) WITH ('waterline.lateness' = '100 s', 'scan.discovery-interval' = '50 ms')",
            "CREATE INDEX on_v ON events (v DESC) INCLUDE (id)",
            "INSERT INTO events SELECT n, CAST(MOD(n, 4) AS INT), MOD(n * 7919, 1009), TIMESTAMPADD(SECOND, CAST(n AS INT), TIMESTAMP '2024-01-01 00:00:00') FROM numbers",
            "UPDATE events SET v = v + 2000 WHERE id BETWEEN 500 AND 505",
            "CREATE TABLE legacy (id INT, region STRING, small TINYINT COMMENT 'kept', twice AS id * 2, price DECIMAL(20, 2), tags ARRAY<STRING>, ts TIMESTAMP(3)) PARTITIONED BY (region) WITH ('format-version' = '2', 'partitioning' = 'day(ts)', 'sort-by' = 'id DESC')",
            "INSERT INTO legacy SELECT CAST(id AS INT), 'r/' || CAST(MOD(k, 2) AS STRING), CAST(k AS TINYINT), v / 4.0, ARRAY['é', CAST(v AS STRING)], ts FROM events WHERE id < 20",
            "CREATE INDEX on_price ON legacy (price)",
            "CALL sys.compact('default.legacy')",
            "DELETE FROM legacy WHERE MOD(id, 3) = 0",
            "ALTER TABLE legacy RENAME small TO tiny",
            "ALTER TABLE legacy RENAME TO renamed",
            "CREATE TABLE log (id BIGINT) WITH ('append-only' = 'true', 'scan.discovery-interval' = '50 ms')",
            "INSERT INTO log VALUES (1), (2), (2)",
            "CREATE TABLE versioned (id INT PRIMARY KEY NOT ENFORCED, version INT) WITH ('sequence.field' = 'version', 'sequence.delete-retention' = '36500 d')",
            "CREATE TABLE totals (id INT PRIMARY KEY NOT ENFORCED, total INT) WITH ('merge-engine' = 'aggregation', 'fields.total.aggregate-function' = 'sum')",
            "INSERT INTO totals VALUES (1, 5), (1, 2), (2, 1)",
            "CALL sys.create_tag('default.totals', 'start')",
            "CALL sys.create_branch('default.totals', 'trial')",
            "INSERT INTO totals /*+ OPTIONS('branch' = 'trial') */ VALUES (1, 100)",
            "INSERT INTO totals VALUES (2, 10)",
            "CREATE VIEW doubled AS SELECT id, 2 * total AS twice FROM totals",
            "CREATE TABLE digits (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '9', 'number-of-rows' = '10')");

    /** Debezium's changes for {@code versioned}. The table remembers the delete. */
    private static final String CHANGES = """
        {"op": "c", "after": {"id": 1, "version": 5}}
        {"op": "c", "after": {"id": 2, "version": 5}}
        {"op": "d", "before": {"id": 2, "version": 5}}
        """;

    /** Writes that are left to later releases: the statement, a query, and the rows that it must then return. */
    private static final List<List<String>> WRITES = List.of(
            List.of("INSERT INTO versioned VALUES (1, 4), (2, 4), (3, 4)", "SELECT * FROM versioned", "1|5", "3|4"),
            List.of(
                    "INSERT INTO totals /*+ OPTIONS('branch' = 'trial') */ VALUES (1, 1)",
                    "SELECT * FROM totals /*+ OPTIONS('branch' = 'trial') */",
                    "1|108",
                    "2|1"));

    private static final List<String> QUERIES = List.of(
            "SELECT * FROM events",
            "SELECT id FROM events /*+ OPTIONS('scan.index' = 'on_v') */ WHERE v > 990",
            "SELECT * FROM events /*+ OPTIONS('scan.index' = 'on_v') */ WHERE v < 20",
            "SELECT * FROM renamed",
            "SELECT id FROM renamed /*+ OPTIONS('scan.index' = 'on_price') */ WHERE price > 100",
            "SELECT name, covered_file_count, file_count FROM `events$indexes`",
            "SELECT name, covered_file_count, file_count FROM `renamed$indexes`",
            "SELECT COUNT(*) FROM `events$snapshots`",
            "SELECT * FROM doubled",
            "SELECT * FROM digits",
            "SELECT _change_type, id, total FROM `totals$changes` /*+ OPTIONS('scan.start-tag' = 'start') */");

    /** For each output of the job: the table, its columns, and the query that fills it. */
    private static final List<List<String>> OUTPUTS = List.of(
            List.of("copy_of_log", "id BIGINT", "SELECT id FROM log"),
            List.of(
                    "high",
                    "id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT",
                    "SELECT id, v FROM events /*+ OPTIONS('scan.index' = 'on_v', 'scan.consumer-id' = 'high') */ WHERE v > 990"),
            List.of(
                    "best",
                    "k INT, id BIGINT, n BIGINT, PRIMARY KEY (k, n) NOT ENFORCED",
                    "SELECT k, id, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC, id) AS n FROM events) WHERE n <= 3"),
            List.of(
                    "extremes",
                    "k INT PRIMARY KEY NOT ENFORCED, low BIGINT, high BIGINT, n BIGINT",
                    "SELECT k, MIN(v), MAX(v), COUNT(*) FROM events GROUP BY k"),
            List.of(
                    "shifted",
                    "id BIGINT PRIMARY KEY NOT ENFORCED, earlier BIGINT, total BIGINT",
                    "SELECT id, LAG(v, 2, 0) OVER w, SUM(v) OVER w FROM events WINDOW w AS (PARTITION BY k ORDER BY ts)"),
            List.of(
                    "as_of",
                    "id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT",
                    "SELECT id, v FROM (SELECT a.id, b.v, ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.ts DESC) AS n FROM events AS a LEFT JOIN events AS b ON a.k = b.k AND b.ts < a.ts) WHERE n = 1"),
            List.of(
                    "near",
                    "a BIGINT, b BIGINT, PRIMARY KEY (a, b) NOT ENFORCED",
                    "SELECT a.id, b.id FROM events AS a JOIN events AS b ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '5' SECOND AND a.ts"));

    @Test
    void store(@TempDir Path folder, @TempDir Path feed) throws Exception {
        try (Release release = new Release(folder)) {
            release.open(sql)
                    .run(
                            "CREATE TEMPORARY TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '599', 'number-of-rows' = '600')");
            HISTORY.forEach(sql::run);
            Sql changes =
                    release.open(Sql.streaming()).set("table.dml-sync", "true").set("parallelism.default", "1");
            changes.run(
                    "CREATE TEMPORARY TABLE feed (id INT, version INT) WITH ('connector' = 'filesystem', 'format' = 'debezium-json', 'path' = '%s')",
                    Files.writeString(feed.resolve("changes.json"), CHANGES).toUri());
            changes.run("INSERT INTO versioned SELECT * FROM feed");
            OUTPUTS.forEach(output -> sql.run("CREATE TABLE %s (%s)", output.get(0), output.get(1)));

            // No checkpoint comes before the savepoint, so the savepoint holds pending commits.
            Sql session = release.open(Sql.streaming())
                    .set("execution.checkpointing.interval", "1 h")
                    .set("execution.checkpointing.min-pause", "1 h");
            StatementSet statements = session.environment().createStatementSet();
            OUTPUTS.forEach(output -> statements.addInsertSql("INSERT INTO " + output.get(0) + " " + output.get(2)));
            CompiledPlan plan = statements.compilePlan();
            plan.writeToFile(folder.resolve("plan.json"));
            JobClient job = plan.execute().getJobClient().orElseThrow();
            awaitRunning(job);
            Eventually.holds(() -> assertThat(LakeCluster.values(job.getJobID().toString(), "rowsDropped")
                            .sum())
                    .isPositive());
            String savepoint = job.triggerSavepoint(release.mount.uri() + "/", SavepointFormatType.CANONICAL)
                    .get();
            job.cancel().get();
            job.getJobExecutionResult().exceptionally(cancelled -> null).get();
            Files.move(
                    folder.resolve(savepoint.substring(savepoint.lastIndexOf('/') + 1)), folder.resolve("savepoint"));
            assertThat(release.mount.table("warehouse/default/copy_of_log").currentSnapshot())
                    .isNull();

            release.write(
                    "answers.txt",
                    QUERIES.stream()
                            .map(query -> Stream.concat(Stream.of(query), sql.rows(query).stream())
                                    .toList()));
            release.write("outputs.txt", OUTPUTS.stream().map(output -> List.of(output.get(0), output.get(2))));
            release.write("writes.txt", WRITES.stream());
            release.pack(Release.ARCHIVES.resolve(System.getProperty("lake.test.release") + ".zip"));
        }
    }
}
