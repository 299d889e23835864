package io.flinklake.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A pruned query, a MERGE, an indexed backfill and a bounded LAG, by each of Flink's own ways onto a cluster. */
class RealClusterITCase {
    private static final List<Path> HADOOP = Stream.of("hadoop-client-api.jar", "hadoop-client-runtime.jar")
            .map(Path.of("target/iceberg-flink")::resolve)
            .toList();
    private static final List<Path> PEERS = List.of(
            Path.of("target/iceberg-flink/iceberg-flink-runtime-2.1.jar"),
            Path.of("target/paimon/paimon-flink-2.2.jar"));

    private static final String TABLES = """
            CREATE TABLE IF NOT EXISTS events (id BIGINT PRIMARY KEY NOT ENFORCED, k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()) WITH ('connector' = 'lake', 'path' = '@/events', 'waterline.lateness' = '100 s');
            CREATE TABLE IF NOT EXISTS origin (id BIGINT, k BIGINT, v BIGINT, ts TIMESTAMP(3)) WITH ('connector' = 'lake', 'path' = '@/../origin.parquet');
            CREATE TABLE IF NOT EXISTS pruned (id BIGINT, v BIGINT) WITH ('connector' = 'lake', 'path' = '@/pruned');
            CREATE TABLE IF NOT EXISTS backfill (id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT) WITH ('connector' = 'lake', 'path' = '@/backfill');
            CREATE TABLE IF NOT EXISTS lagged (id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT) WITH ('connector' = 'lake', 'path' = '@/lagged');
            """;
    private static final String SCRIPT = """
            SET 'execution.runtime-mode' = 'batch';
            SET 'table.dml-sync' = 'true';
            %1$sINSERT INTO events SELECT * FROM origin WHERE id < 19990;
            MERGE INTO events e USING (SELECT * FROM origin WHERE id >= 19980) o ON e.id = o.id WHEN MATCHED THEN UPDATE SET v = -o.v WHEN NOT MATCHED THEN INSERT *;
            CREATE INDEX on_v ON events (v) INCLUDE (id, ts);
            INSERT INTO pruned SELECT id, v FROM events WHERE id IN (7, 19985, 19995);
            SET 'execution.runtime-mode' = 'streaming';
            SET 'table.dml-sync' = 'false';
            SET 'execution.checkpointing.interval' = '500 ms';
            %1$sINSERT INTO backfill SELECT id, v FROM events WHERE v BETWEEN 100 AND 110;
            INSERT INTO lagged SELECT id, LAG(v, 2, 0) OVER (PARTITION BY k ORDER BY ts) FROM events;
            """.formatted(TABLES);
    private static final Map<String, String> ANSWERS = Map.of(
            "pruned", "SELECT id, v FROM events WHERE id IN (7, 19985, 19995)",
            "backfill", "SELECT id, v FROM events WHERE v BETWEEN 100 AND 110",
            "lagged", "SELECT id, LAG(v, 2, 0) OVER (PARTITION BY k ORDER BY ts) FROM events");

    enum Company {
        ALONE(List.of(), List.of()),
        WITH_HADOOP(List.of(), HADOOP),
        /** They need Hadoop. */
        BESIDE_ICEBERG_AND_PAIMON(PEERS, HADOOP);

        final List<Path> lib;
        final List<Path> hadoop;

        Company(List<Path> lib, List<Path> hadoop) {
            this.lib = lib;
            this.hadoop = hadoop;
        }
    }

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(Company.class)
    void theClientTheGatewayAndAProgramGetTheRightRows(Company company) throws Exception {
        try (RealCluster cluster = new RealCluster(folder, company.lib, company.hadoop);
                DuckDb duckDb = new DuckDb()) {
            cluster.startJobManager();
            cluster.startTaskManager();
            cluster.startGateway();
            duckDb.run(
                    "CREATE TABLE events AS SELECT id, id % 4 AS k, id * 7919 % 20011 AS v, TIMESTAMP '2024-01-01' + to_seconds(id) AS ts FROM range(20000) t(id)");
            duckDb.run("COPY events TO '%s'", folder.resolve("origin.parquet"));
            duckDb.run("UPDATE events SET v = -v WHERE id BETWEEN 19980 AND 19989");
            cluster.awaitTaskManagers(1);

            check(cluster, duckDb, "client", "sql-client.sh", "embedded", "-f");
            Eventually.holds(() ->
                    assertThat(cluster.get(cluster.gatewayPort, "/v1/info")).contains("Flink"));
            check(
                    cluster,
                    duckDb,
                    "gateway",
                    "sql-client.sh",
                    "gateway",
                    "--endpoint",
                    "127.0.0.1:" + cluster.gatewayPort,
                    "-f");
            check(
                    cluster,
                    duckDb,
                    "program",
                    "flink",
                    "run",
                    "-c",
                    RunScript.class.getName(),
                    program().toString());
        }
    }

    /** Only processes of their own have a limit on the size of a message. */
    @Test
    void aMergeWhoseKeysWouldNotFitOneMessage() throws Exception {
        try (RealCluster cluster = new RealCluster(folder, List.of(), List.of());
                DuckDb duckDb = new DuckDb()) {
            cluster.startJobManager();
            cluster.startTaskManager();
            duckDb.run(
                    "COPY (SELECT range * 2 AS a, range * 3 AS b, range * 5 AS c, range * 7 AS d FROM range(400000)) TO '%s'",
                    folder.resolve("origin.parquet"));
            Path script = Files.writeString(folder.resolve("script.sql"), """
                    SET 'execution.runtime-mode' = 'batch';
                    SET 'table.dml-sync' = 'true';
                    CREATE TABLE origin (a BIGINT, b BIGINT, c BIGINT, d BIGINT) WITH ('connector' = 'lake', 'path' = '@/origin.parquet');
                    CREATE TABLE t (a BIGINT, b BIGINT, c BIGINT, d BIGINT) WITH ('connector' = 'lake', 'path' = '@/t');
                    INSERT INTO t SELECT * FROM origin;
                    MERGE INTO t USING (SELECT * FROM origin WHERE a < 340000) o
                    ON t.a = o.a AND t.b = o.b AND t.c = o.c AND t.d = o.d WHEN MATCHED THEN DELETE;
                    """.replace("@", folder.toString()));
            cluster.awaitTaskManagers(1);

            assertThat(cluster.run("sql-client.sh", "embedded", "-f", script.toString()))
                    .doesNotContain("[ERROR]");

            assertThat(IcebergTable.load(folder.resolve("t")).records().size()).isEqualTo(230_000);
            // Flink fails a task over a lost message only after ten seconds, which so small a job does not last.
            assertThat(cluster.jobManagerLog().lines().filter(line -> line.contains("versized")))
                    .isEmpty();
        }
    }

    private void check(RealCluster cluster, DuckDb duckDb, String way, String... command) throws Exception {
        Path tables = Files.createDirectory(folder.resolve(way));
        Path script = Files.writeString(
                tables.resolve("script.sql"),
                SCRIPT.replace("@/..", folder.toString()).replace("@", tables.toString()));
        List<String> earlier = jobs(cluster);
        assertThat(cluster.run(Stream.concat(Stream.of(command), Stream.of(script.toString()))
                        .toArray(String[]::new)))
                .doesNotContain("[ERROR]");

        ANSWERS.forEach((table, query) -> {
            List<String> expected = duckDb.rows(query);
            Eventually.holds(() -> {
                assertThat(tables.resolve(table + "/metadata/version-hint.text"))
                        .exists();
                assertThat(IcebergTable.load(tables.resolve(table)).rows())
                        .isNotEmpty()
                        .isEqualTo(expected);
            });
        });
        List<String> plans = new ArrayList<>();
        for (String job : jobs(cluster)) {
            if (!earlier.contains(job)) {
                plans.add(cluster.get(cluster.restPort, "/jobs/" + job + "/plan"));
                cluster.send(cluster.restPort, "/jobs/" + job, "PATCH");
            }
        }
        assertThat(String.join("\n", plans))
                .containsPattern("events, filter=\\[[^]]*19985")
                .contains("index=on_v", "retention=[last 2]");
    }

    private static List<String> jobs(RealCluster cluster) throws InterruptedException {
        return Pattern.compile("\\p{XDigit}{32}")
                .matcher(cluster.get(cluster.restPort, "/jobs"))
                .results()
                .map(id -> id.group())
                .toList();
    }

    private Path program() throws IOException {
        Path jar = folder.resolve("program.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
                InputStream code = RunScript.class.getResourceAsStream("RunScript.class")) {
            out.putNextEntry(new JarEntry(RunScript.class.getName().replace('.', '/') + ".class"));
            code.transferTo(out);
        }
        return jar;
    }
}
