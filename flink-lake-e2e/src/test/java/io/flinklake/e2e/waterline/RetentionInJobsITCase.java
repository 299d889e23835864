package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.Sql;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

/** Bounded operators beside the other parts of a job. */
class RetentionInJobsITCase extends RetentionCase {
    @Test
    void flinksOwnWindowWorksOnAScanThatIsShared() {
        numbers(400);
        declare(EVENTS, LATENESS, "append-only=true");
        insert("t", 0, 400);
        String lag = "SELECT v, LAG(v) OVER (PARTITION BY k ORDER BY ts) AS earlier FROM t";
        String ids = " UNION ALL SELECT id, id FROM t";
        assertThat(plan(lag + ids)).contains("Reused(").doesNotContain("retention");

        // It emits a row only once that is frozen.
        stream(lag + ids).awaitRows(batch(lag + " WHERE id < 299" + ids));
    }

    @Test
    void statementsThatShareAViewAreBounded() {
        numbers(800);
        declare(EVENTS, LATENESS);
        insert("t", 0, 400);
        declareOther("most", "(k INT PRIMARY KEY NOT ENFORCED, v BIGINT)");
        declareOther("minutes", "(m STRING PRIMARY KEY NOT ENFORCED, n BIGINT)");
        String most = "SELECT k, MAX(v) FROM recent GROUP BY k";
        String minutes =
                "SELECT DATE_FORMAT(ts, 'yyyyMMddHHmm'), COUNT(*) FROM recent GROUP BY DATE_FORMAT(ts, 'yyyyMMddHHmm')";
        for (Sql session : List.of(sql, streaming)) {
            session.run("CREATE VIEW recent AS SELECT k, v + 1 AS v, ts FROM t WHERE id > 10");
        }
        checkpointEvery("100 ms");
        streaming
                .set("table.optimizer.reuse-optimize-block-with-digest-enabled", "true")
                .set("table.exec.mini-batch.enabled", "true")
                .set("table.exec.mini-batch.allow-latency", "10 ms")
                .set("table.exec.mini-batch.size", "100");
        StatementSet both = streaming
                .environment()
                .createStatementSet()
                .addInsertSql("INSERT INTO most " + most)
                .addInsertSql("INSERT INTO minutes " + minutes);
        assertThat(both.explain())
                .contains("Reused(", "retention=[v: last 1]", "retention=[closed by")
                .doesNotContain("ProcTime");

        assertThat(streaming
                        .environment()
                        .createStatementSet()
                        .addInsertSql("INSERT INTO minutes " + minutes)
                        .addInsertSql("INSERT INTO most SELECT k, SUM(v) FROM recent GROUP BY k")
                        .explain())
                .containsSubsequence("mode=[RowTime]", "LocalGroupAggregate", "mode=[ProcTime]", "Reused(");

        JobClient job = both.execute().getJobClient().orElseThrow();
        insert("t", 400, 800);
        sql.run("DELETE FROM t WHERE id > 700");
        awaitTable(job, path.resolveSibling("most"), batch(most));
        awaitTable(job, path.resolveSibling("minutes"), batch(minutes));
    }

    @Test
    void aTimeThatIsComputedInsideTheScanIsFollowed() {
        numbers(400);
        declare(
                "(k INT, millis BIGINT, ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts - INTERVAL '9' SECOND)");
        sql.run("INSERT INTO t SELECT 1, 1000 * n FROM numbers");
        streaming.set("lake.waterline.tables", "t");
        Map<String, Long> retained = Map.of(
                "SELECT k, MIN(millis) FROM t GROUP BY k", 12L,
                "SELECT COUNT(*) FROM t GROUP BY FLOOR(ts TO MINUTE)", 1L);
        retained.forEach((query, rows) -> {
            LiveQuery live = stream(query).awaitRows(batch(query));
            Eventually.holds(() -> assertThat(total(live.job, "rowsRetained")).isEqualTo(rows));
        });
    }

    @Test
    void anUpsertSinkLosesTheRowThatLeavesATopN() {
        String keyed =
                "(id BIGINT, k INT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK(), PRIMARY KEY (id, k) NOT ENFORCED)";
        numbers(400);
        declare(keyed, LATENESS);
        insert("t", 0, 400);
        Path best = declareOther("best", "(k INT, id BIGINT, n BIGINT, PRIMARY KEY (id, k) NOT ENFORCED)");
        checkpointEvery("100 ms");
        assertThat(streaming.environment().explainSql("INSERT INTO best " + top(3), ExplainDetail.CHANGELOG_MODE))
                .containsPattern("LakeRank.*changelogMode=\\[I,UA,D]")
                .doesNotContain("upsertMaterialize");

        JobClient job = job("INSERT INTO best " + top(3));
        awaitTable(job, best, batch(top(3)));
        sql.run("UPDATE t SET v = v + 2000 WHERE id > 380");
        awaitTable(job, best, batch(top(3)));
        sql.run("DELETE FROM t WHERE id > 385");
        awaitTable(job, best, batch(top(3)));
    }

    @Test
    void aJoinRetractsByKeyWhereTheOldImageDiffers() {
        TimestampData time = TimestampData.fromEpochMillis(0);
        List<RowData> log = List.of(
                GenericRowData.of(1L, 10L, time),
                GenericRowData.of(2L, 20L, time),
                GenericRowData.ofKind(RowKind.DELETE, 1L, 11L, time));
        String columns =
                "(id BIGINT, written BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts, PRIMARY KEY (id, ts) NOT ENFORCED)";
        streaming.run("CREATE TABLE a %s %s", columns, ScriptedTables.with(log, ChangelogMode.all()));
        streaming.run("CREATE TABLE b %s %s", columns, ScriptedTables.with(log.subList(0, 2), ChangelogMode.all()));
        streaming.set("lake.waterline.tables", "a, b");
        String query = "SELECT a.written, b.written FROM a JOIN b ON a.id = b.id AND a.ts = b.ts";
        assertThat(plan(query)).contains("retention=");
        assertThat(LiveQuery.sum(streaming.collect(query))).containsExactly("20|20");
    }

    @Test
    void everyTypeOfValueIsFoundAgainWhenItIsRetracted() {
        declare(
                "(id INT, d DOUBLE, m DECIMAL(30, 2), b BYTES, tags ARRAY<STRING>, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())",
                LATENESS);
        String row =
                "(%s, CAST('%s' AS DOUBLE), CAST(%s AS DECIMAL(30, 2)), x'%s', ARRAY['%1$s', NULL], TIMESTAMP '2024-01-01 00:00:0%1$s')";
        sql.run("INSERT INTO t VALUES "
                + String.join(
                        ", ",
                        row.formatted(1, "1.5", "1", "01"),
                        row.formatted(2, "NaN", "NULL", "ff"),
                        row.formatted(3, "-0.0", "3", "80"),
                        row.formatted(4, "NaN", "-4", "00"),
                        row.formatted(5, "0.0", "NULL", "7f")));
        String extremes = "SELECT MAX(m), MIN(m), MIN(d) + 0 = 0 FROM t";
        String shifted = "SELECT id, tags, LAG(id) OVER (ORDER BY ts), LEAD(m) OVER (ORDER BY ts) FROM t";
        String ordered = "SELECT id, tags FROM t ORDER BY d DESC, b LIMIT 2";
        Map<String, LiveQuery> queries =
                Stream.of(extremes, shifted, ordered).collect(Collectors.toMap(query -> query, this::stream));
        queries.get(shifted).awaitRows(batch(shifted));

        sql.run("DELETE FROM t WHERE id IN (2, 4)");
        queries.forEach((query, live) -> live.awaitRows(batch(query)));
    }

    @Test
    void aBackfillInOrderOfTimeIsPrunedAsItGoes() {
        numbers(400_000);
        declare(EVENTS, LATENESS, "write.parquet.row-group-row-limit=40000", "sort-by=ts");
        sql.set("parallelism.default", "1");
        insert("t", 0, 400_000);
        List<String> expected = batch(EXTREMES);
        streaming.set("parallelism.default", "1");

        LiveQuery live = stream("SELECT k, MIN(v), MAX(v) FROM t GROUP BY k");
        AtomicLong peak = new AtomicLong();
        Eventually.holds(() -> {
            peak.accumulateAndGet(total(live.job, "rowsRetained"), Math::max);
            assertThat(total(live.job, "rowsDropped")).isEqualTo(400_000 - 101 - 2 * expected.size());
        });
        assertThat(peak.get()).isBetween(1L, 130_000L);
    }
}
