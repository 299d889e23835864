package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.ScriptedTables;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LateChangesITCase extends RetentionCase {
    private static final String PER_MINUTE =
            "SELECT FLOOR(ts TO MINUTE), COUNT(*) FROM %s GROUP BY FLOOR(ts TO MINUTE)";
    private static final String TOPIC = "(v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '10' SECOND)";

    @BeforeEach
    void declareTopics() {
        streaming.set("lake.waterline.tables", "topic").set("pipeline.auto-watermark-interval", "1 ms");
    }

    @Test
    void anErasureFailsTheStreamsThatRelyOnTheWaterlineAndNoOther() {
        numbers(400);
        declare(EVENTS, LATENESS);
        insert("t", 0, 400);
        LiveQuery copy = stream("SELECT id FROM t");
        LiveQuery extremes = stream(EXTREMES).awaitRows(batch(EXTREMES));
        LiveQuery windows = stream(
                        "SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '2' MINUTE) GROUP BY window_start, window_end")
                .awaitRows("120", "120");

        sql.run("DELETE FROM t /*+ OPTIONS('waterline.enforce' = 'false') */ WHERE id = 5");
        for (LiveQuery query : List.of(extremes, windows)) {
            query.awaitFailure(
                    "default_database.t has changed a frozen row",
                    "2024-01-01 00:00:05.000",
                    "waterline is at 2024-01-01 00:04:59.000");
        }
        copy.awaitRows(batch("SELECT id FROM t"));
    }

    @Test
    void theOldImageOfAnUpsertCounts() {
        streaming.run(
                "CREATE TABLE topic %s %s",
                TOPIC.replace("v BIGINT", "v BIGINT PRIMARY KEY NOT ENFORCED"),
                ScriptedTables.with(List.of(row(1, 0), row(2, 60), row(1, 0), row(1, 61)), ChangelogMode.upsert()));
        assertThatThrownBy(() -> streaming.set("parallelism.default", "1").collect("SELECT MAX(v) FROM topic"))
                .hasStackTraceContaining(
                        "topic has changed a frozen row. Its time is 1970-01-01 00:00:00.000, and the waterline is at 1970-01-01 00:00:50.000");
    }

    @Test
    void lateInsertsFailTheJobOrAreCounted() {
        // The third row lies exactly on the waterline.
        topic(row(1, 0), row(2, 70), row(3, 60), row(4, 59), row(5, 1));
        assertThatThrownBy(() -> streaming.collect(PER_MINUTE, "topic"))
                .hasStackTraceContaining("topic has added a frozen row. Its time is 1970-01-01 00:00:59.000");

        LiveQuery query = new LiveQuery(streaming
                .set("lake.waterline.on-late", "drop")
                .environment()
                .executeSql(PER_MINUTE.formatted("topic")));
        Eventually.holds(() -> assertThat(query.rows())
                .map(row -> row.replaceFirst(".*\\|", ""))
                .containsExactly("1", "2"));
        Eventually.holds(() -> assertThat(total(query.job, "lateRowsDropped")).isEqualTo(2));
    }

    @Test
    void aNullTimeOfAnotherWriterIsRefusedByName() {
        declare("(id BIGINT, k INT, v BIGINT, ts TIMESTAMP(3))");
        sql.run("INSERT INTO t VALUES (1, 1, 1, CAST(NULL AS TIMESTAMP(3)))");
        declare(EVENTS, LATENESS);
        stream(EXTREMES).awaitFailure("default_database.t by its waterline: column 'ts' is NULL");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "(SELECT ts FROM t UNION ALL SELECT ts FROM quiet)",
                "(SELECT t.ts FROM t JOIN quiet ON t.ts = quiet.ts)"
            })
    void anIdleTableIsNotOvertaken(String input) throws InterruptedException {
        numbers(1000);
        declare(EVENTS, LATENESS);
        declareOther(
                "quiet",
                "(id BIGINT, k INT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '100' SECOND(3))",
                "scan.watermark.idle-timeout=50 ms");
        insert("quiet", 0, 200);
        insert("t", 0, 500);
        String query = PER_MINUTE.formatted(input);
        streaming.set("lake.waterline.tables", "quiet");
        LiveQuery live = stream("%s", query).awaitRows(batch(query));
        Thread.sleep(500);
        insert("t", 500, 1000);
        live.awaitRows(batch(query));

        insert("quiet", 99, 300);
        live.awaitRows(batch(query));
    }

    @Test
    void miniBatchesDoNotFreezeRowsByTheWallClock() {
        numbers(400);
        declare(EVENTS, LATENESS);
        insert("t", 0, 400);
        streaming
                .set("table.exec.mini-batch.enabled", "true")
                .set("table.exec.mini-batch.allow-latency", "20 ms")
                .set("table.exec.mini-batch.size", "100000");
        String query = "SELECT COUNT(*), SUM(most) FROM (SELECT k, MAX(id) AS most FROM t GROUP BY k)";
        LiveQuery live = stream(query).awaitRows(batch(query));
        sql.run("DELETE FROM t WHERE id >= 299");

        live.awaitRows(batch(query));
    }

    @Test
    void theWaterlineOutlivesARestoreWithoutWatermarks() throws Exception {
        numbers(400);
        declare("(id BIGINT, k INT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '100' SECOND(3))");
        declareOther("extremes", "(k INT PRIMARY KEY NOT ENFORCED, low BIGINT, high BIGINT, n BIGINT)");
        insert("t", 0, 400);
        checkpointEvery("100 ms");
        streaming.set("lake.waterline.tables", "t");
        String plan = streaming
                .environment()
                .compilePlanSql("INSERT INTO extremes " + EXTREMES)
                .asJsonString();
        JobClient job = execute(plan);
        Eventually.holds(() -> assertThat(total(job, "rowsDropped")).isPositive());
        stop(job);

        // The source's own state is left behind, so it starts its backfill again, and emits no watermark before.
        streaming.set("execution.state-recovery.ignore-unclaimed-state", "true").set("parallelism.default", "1");
        String source = Pattern.compile("\"id\" : (\\d+)")
                .matcher(plan)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        awaitFailure(
                execute(plan.replaceAll("(\"(id|source)\" : )" + source + ",", "$19999,")),
                "has added a frozen row",
                "waterline is at 2024-01-01 00:04:59.000");
    }

    private JobClient execute(String plan) {
        return streaming
                .environment()
                .executePlan(PlanReference.fromJsonString(plan))
                .getJobClient()
                .orElseThrow();
    }

    private void topic(RowData... rows) {
        streaming.set("parallelism.default", "1");
        streaming.run(
                "CREATE TABLE topic %s %s", TOPIC, ScriptedTables.with(List.of(rows), ChangelogMode.insertOnly()));
    }

    private static RowData row(long value, int second) {
        return GenericRowData.of(value, TimestampData.fromEpochMillis(1000L * second));
    }
}
