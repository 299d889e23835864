package io.flinklake.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Materialized tables through the stock gateway of a real cluster, checked with Iceberg's reader. */
class MaterializedTablesITCase {
    @TempDir
    Path folder;

    private RealCluster cluster;
    private String session;

    @Test
    void theRowsFollowTheQueryAcrossASuspendAChangedQueryAndFullRefreshes() throws Exception {
        try (RealCluster started = new RealCluster(folder, List.of(), List.of())) {
            cluster = started;
            cluster.configure(Map.of(
                    "table.catalog-store.kind",
                    "file",
                    "table.catalog-store.file.path",
                    Files.createDirectory(folder.resolve("catalogs")).toString(),
                    "workflow-scheduler.type",
                    "embedded",
                    "execution.checkpointing.savepoint-dir",
                    folder.resolve("savepoints").toUri().toString()));
            cluster.startJobManager();
            cluster.startTaskManager();
            cluster.startGateway();
            cluster.awaitTaskManagers(1);
            Eventually.holds(() ->
                    assertThat(cluster.get(cluster.gatewayPort, "/v1/info")).contains("Flink"));
            session = "/v3/sessions/"
                    + post("/v3/sessions", Map.of()).get("sessionHandle").asText();
            run("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '" + folder.resolve("w") + "')");
            run("USE CATALOG lake");
            run("SET 'execution.runtime-mode' = 'batch'");
            run("CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, shop STRING NOT NULL, amount INT)");
            run("INSERT INTO orders VALUES (1, 'a', 5), (2, 'b', 7), (3, 'b', 1)");
            awaitRows("orders", "1|a|5", "2|b|7", "3|b|1");

            refreshContinuously();
            refreshInFull();
            useAnIndexAndAWaterline();
        }
    }

    private void refreshContinuously() throws Exception {
        run(
                "CREATE MATERIALIZED TABLE totals (PRIMARY KEY (shop) NOT ENFORCED) FRESHNESS = INTERVAL '1' SECOND AS SELECT shop, SUM(amount) AS total FROM orders GROUP BY shop");
        awaitRows("totals", "a|5", "b|8");
        assertThatThrownBy(() -> run("DELETE FROM totals")).hasMessageContaining("it is a materialized table");

        run("ALTER MATERIALIZED TABLE totals SUSPEND");
        run("INSERT INTO orders VALUES (1, 'c', 6)");
        awaitRows("orders", "1|c|6", "2|b|7", "3|b|1");
        awaitRows("totals", "a|5", "b|8");
        run("ALTER MATERIALIZED TABLE totals RESUME");
        awaitRows("totals", "b|8", "c|6");

        run(
                "ALTER MATERIALIZED TABLE totals AS SELECT shop, SUM(amount) AS total, COUNT(*) AS n FROM orders WHERE shop <> 'c' GROUP BY shop");
        awaitRows("totals", "b|8|2");
        run("DROP MATERIALIZED TABLE totals");
        assertThat(folder.resolve("w/default/totals")).doesNotExist();
    }

    private void refreshInFull() throws Exception {
        run(
                "CREATE MATERIALIZED TABLE daily PARTITIONED BY (shop) FRESHNESS = INTERVAL '1' DAY AS SELECT amount, shop FROM orders");
        run("ALTER MATERIALIZED TABLE daily REFRESH");
        awaitRows("daily", "1|b", "6|c", "7|b");

        run("INSERT OVERWRITE orders VALUES (4, 'd', 9)");
        awaitRows("orders", "4|d|9");
        run("ALTER MATERIALIZED TABLE daily REFRESH PARTITION (shop = 'c')");
        awaitRows("daily", "1|b", "7|b");
        run("ALTER MATERIALIZED TABLE daily REFRESH");
        awaitRows("daily", "9|d");
    }

    private void useAnIndexAndAWaterline() throws Exception {
        run(
                "CREATE TABLE sales (id INT PRIMARY KEY NOT ENFORCED, shop INT NOT NULL, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()) WITH ('waterline.lateness' = '1 h')");
        run(
                "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '50000', 'rows-per-second' = '1000000', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '50000')");
        run("SET 'table.dml-sync' = 'true'");
        run("INSERT INTO sales SELECT n, COALESCE(MOD(n, 5000), 0), n, TIMESTAMP '2024-01-01 00:00:00' FROM numbers");
        run("SET 'table.dml-sync' = 'false'");
        run("CREATE INDEX by_shop ON sales (shop) INCLUDE (id, amount, ts)");
        run(
                "CREATE MATERIALIZED TABLE best (PRIMARY KEY (shop) NOT ENFORCED) FRESHNESS = INTERVAL '1' SECOND AS SELECT shop, MAX(amount) AS top FROM sales WHERE shop BETWEEN 7 AND 8 GROUP BY shop");
        awaitRows("best", "7|45007", "8|45008");

        JsonNode jobs = new ObjectMapper()
                .readTree(cluster.get(cluster.restPort, "/jobs/overview"))
                .get("jobs");
        JsonNode refresh = StreamSupport.stream(jobs.spliterator(), false)
                .filter(job -> job.get("name").asText().contains("best"))
                .findAny()
                .orElseThrow();
        assertThat(cluster.get(cluster.restPort, "/jobs/" + refresh.get("jid").asText() + "/plan"))
                .contains("index=by_shop", "retention=[");
    }

    private void awaitRows(String table, String... rows) {
        Eventually.holds(() -> assertThat(
                        IcebergTable.load(folder.resolve("w/default/" + table)).rows())
                .containsExactly(rows));
    }

    /** Returns once the gateway has a result, or throws its error. */
    private void run(String statement) throws Exception {
        String result = session + "/operations/"
                + post(session + "/statements", Map.of("statement", statement))
                        .get("operationHandle")
                        .asText() + "/result/0";
        Eventually.holds(
                () -> assertThat(cluster.get(cluster.gatewayPort, result)).doesNotContain("NOT_READY"));
        assertThat(cluster.get(cluster.gatewayPort, result)).as(statement).contains("\"resultType\"");
    }

    private JsonNode post(String path, Map<String, String> body) throws Exception {
        ObjectMapper json = new ObjectMapper();
        return json.readTree(cluster.send(cluster.gatewayPort, path, "POST", json.writeValueAsString(body)));
    }
}
