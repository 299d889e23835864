package io.flinklake.e2e.waterline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.ScriptedTables;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.connector.ChangelogMode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RetentionPlansITCase extends RetentionCase {
    private static final String BY = "SELECT %s, COUNT(*) FROM %s GROUP BY %1$s";
    private static final String BAND = "a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '1' MINUTE AND a.ts";

    @BeforeEach
    void declareTables() {
        declare(KEYED_EVENTS, LATENESS);
        declareOther("log", EVENTS, LATENESS, "append-only=true");
        declareOther("instants", EVENTS.replace("TIMESTAMP", "TIMESTAMP_LTZ"), LATENESS);
        declareOther("loose", "(id BIGINT, k INT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)");
        for (String table : List.of("t", "log", "instants", "loose")) {
            sql.run("INSERT INTO %s VALUES (1, 1, 1, TIMESTAMP '2024-01-01 00:00:00')", table);
        }
        streaming.run(
                "CREATE TABLE topic (k INT, v BIGINT, millis BIGINT, ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts) %s",
                ScriptedTables.with(List.of(), ChangelogMode.all()));
        streaming.run(
                "CREATE TABLE upserts (id BIGINT PRIMARY KEY NOT ENFORCED, k INT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) %s",
                ScriptedTables.with(List.of(), ChangelogMode.upsert()));
        streaming.set("lake.waterline.tables", "topic;upserts");
    }

    /** After a change that is meant, {@code target/waterline.plans} is the file to copy over the recorded one. */
    @Test
    void thePlansAreAsRecorded() throws IOException {
        String recorded;
        try (InputStream in = getClass().getResourceAsStream("waterline.plans")) {
            recorded = new String(in.readAllBytes(), UTF_8);
        }
        String found = Stream.of(recorded.split("\n\n"))
                .map(record -> record.lines().limit(2).toList())
                .map(head -> String.join("\n", head) + "\n" + plan(head.get(1)).strip() + "\n")
                .collect(Collectors.joining("\n"))
                .replaceAll("default_catalog, default_database, |, metadata=\\[]|, fields=\\[[^]]*]|, filter=\\[]", "");
        Files.writeString(Path.of("target/waterline.plans"), found);
        assertThat(found).isEqualTo(recorded);
    }

    @Test
    void onlyFunctionsThatKeepTheOrderOfTimeKeepAWaterline() {
        assertThat(Stream.of(
                        "FLOOR(ts TO MONTH)",
                        "CEIL(ts TO HOUR)",
                        "CAST(ts AS TIMESTAMP(0))",
                        "CAST(ts - INTERVAL '6' HOUR AS DATE) + INTERVAL '1' DAY",
                        "TIMESTAMPADD(MINUTE, 5, ts)",
                        "DATE_FORMAT(ts, 'yyyy/MM/dd''T''HH')",
                        "YEAR(ts)"))
                .allSatisfy(key -> assertThat(plan(BY.formatted(key, "log"))).contains("retention=[closed by"));
        assertThat(Stream.of(
                        "HOUR(ts)",
                        "DATE_FORMAT(ts, 'HH:mm')",
                        "DATE_FORMAT(ts, 'dd.MM.yyyy')",
                        "DATE_FORMAT(ts, 'yyyy-MM-dd hh')",
                        "DATE_FORMAT(ts, 'yyyy-dd')",
                        "DATE_FORMAT(ts, 'YYYY-MM')",
                        "CAST(ts AS TIME)",
                        "ts + INTERVAL '1' MONTH",
                        "TIMESTAMPADD(SECOND, k, ts)",
                        "CASE WHEN k > 0 THEN ts END"))
                .allSatisfy(key -> assertThat(plan(BY.formatted(key, "log"))).doesNotContain("retention"));
    }

    @Test
    void localTimeCountsOnlyWhereTheClockNeverRunsBackwards() {
        List<String> local = List.of(
                "CAST(ts AS DATE)", "FLOOR(ts TO DAY)", "DATE_FORMAT(ts, 'yyyy-MM-dd HH')", "CAST(ts AS TIMESTAMP(3))");
        streaming.set("table.local-time-zone", "Europe/Berlin");
        assertThat(local)
                .allSatisfy(
                        key -> assertThat(plan(BY.formatted(key, "instants"))).doesNotContain("retention"));
        assertThat(plan(BY.formatted("ts + INTERVAL '1' HOUR", "instants"))).contains("retention");
        assertThat(plan(BY.formatted("FLOOR(ts TO DAY)", "t"))).contains("retention");

        streaming.set("table.local-time-zone", "GMT-08:00");
        assertThat(local)
                .allSatisfy(
                        key -> assertThat(plan(BY.formatted(key, "instants"))).contains("retention"));
    }

    @Test
    void someOutputsHaveNoWaterline() {
        assertThat(Stream.of(
                        "SELECT a.ts FROM t AS a JOIN log AS b ON a.k = b.k",
                        "SELECT ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) AS n FROM t) WHERE n <= 3",
                        "SELECT ts FROM (SELECT ts, LEAD(v) OVER (PARTITION BY k ORDER BY ts) AS next_v FROM t) WHERE next_v > 0",
                        "SELECT MAX(ts) AS ts FROM t GROUP BY k",
                        "SELECT b.ts FROM t AS a LEFT JOIN log AS b ON " + BAND,
                        "SELECT a.ts FROM t AS a FULL JOIN log AS b ON " + BAND,
                        "SELECT b.ts FROM t AS a JOIN log AS b ON a.k = b.k AND b.ts <= a.ts",
                        "SELECT a.ts FROM log AS a JOIN log AS b ON " + BAND
                                + " JOIN log AS c ON b.k = c.k AND c.ts BETWEEN b.ts AND b.ts + INTERVAL '1' SECOND",
                        "SELECT m AS ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, m ORDER BY v) AS n FROM (SELECT *, FLOOR(ts TO MINUTE) AS m FROM TUMBLE(TABLE log, DESCRIPTOR(ts), INTERVAL '1' HOUR))) WHERE n <= 2",
                        "SELECT ts FROM t UNION ALL SELECT ts FROM loose"))
                .allSatisfy(input -> assertThat(topOf(input)).doesNotContain("retention"));
    }

    @Test
    void aWaterlineOutlivesTheTimeAttribute() {
        assertThat(Stream.of(
                        "SELECT a.ts FROM t AS a LEFT JOIN log AS b ON " + BAND,
                        "SELECT ts FROM (SELECT ts, k, SUM(v) AS total FROM t GROUP BY ts, k) WHERE total > 0",
                        "SELECT ts FROM (SELECT ts, LAG(v) OVER (PARTITION BY k ORDER BY ts) AS last_v FROM t) WHERE last_v > 0",
                        "SELECT ts FROM t, UNNEST(ARRAY[v, id]) AS each_one(x) WHERE x > 0",
                        "SELECT ts FROM t UNION ALL SELECT ts FROM log"))
                .allSatisfy(input -> assertThat(topOf(input)).contains("retention=[closed by"));
    }

    @Test
    void withoutAWaterlineOrWithTheRulesOffThePlanIsFlinks() {
        String undeclared = EXTREMES.replace(" t ", " loose ");
        String plan = plan(undeclared);
        assertThat(advice(undeclared))
                .contains("GroupAggregate(", "no table that it reads has one", "waterline.lateness");

        streaming.set("lake.retention.enabled", "false");
        assertThat(plan(undeclared)).isEqualTo(plan).doesNotContain("Lake", "Waterline");
        assertThat(plan(EXTREMES)).doesNotContain("Lake", "Waterline");
        assertThat(advice(EXTREMES)).contains("'lake.retention.enabled' is false");
    }

    @Test
    void adviceNamesWhatEndsAWaterline() {
        assertThat(advice("SELECT a.k, MAX(b.v) FROM t AS a JOIN log AS b ON a.k = b.k GROUP BY a.k"))
                .containsPattern("Join\\(.*compares no two times")
                .containsPattern("GroupAggregate\\(.*no column of Join\\(");
        assertThat(advice("SELECT k, MAX(v), COUNT(DISTINCT v) FROM t GROUP BY k"))
                .contains("keeps every distinct value");
    }

    @Test
    void miniBatchesBeneathFollowTheWaterlineAndThoseAboveTheClock() {
        streaming
                .set("table.exec.mini-batch.enabled", "true")
                .set("table.exec.mini-batch.allow-latency", "1 s")
                .set("table.exec.mini-batch.size", "1000");
        assertThat(plan("SELECT most, COUNT(*) FROM (SELECT k, MAX(v) AS most FROM t GROUP BY k) GROUP BY most"))
                .containsSubsequence(
                        "GlobalGroupAggregate",
                        "mode=[ProcTime]",
                        "LakeGroupAggregate",
                        "mode=[RowTime]",
                        "WaterlineGuard");
    }

    @Test
    void anAggregateOverAWindowByProcessingTimeStaysFlinks() {
        assertThat(plan("SELECT k, MAX(s) FROM (SELECT k, SUM(v) OVER (PARTITION BY k ORDER BY p) AS s"
                        + " FROM (SELECT *, PROCTIME() AS p FROM `log`)) GROUP BY k"))
                .contains("GroupAggregate")
                .doesNotContain("LakeGroupAggregate");
    }

    @Test
    void badJobOptionsAreRefusedByName() {
        streaming.run("CREATE TABLE bare (v BIGINT) WITH ('connector' = 'datagen')");
        streaming.set("lake.waterline.tables", "bare");
        assertThatThrownBy(() -> plan("SELECT MAX(v) FROM bare"))
                .hasStackTraceContaining(
                        "'lake.waterline.tables': table default_catalog.default_database.bare has no WATERMARK");
        streaming.set("lake.waterline.tables", "a.b.c.d");
        assertThatThrownBy(() -> plan(EXTREMES))
                .hasStackTraceContaining("Invalid name 'a.b.c.d' in option 'lake.waterline.tables'");
        streaming.set("lake.waterline.tables", "topic").set("lake.waterline.on-late", "drop");
        assertThatThrownBy(() -> plan("SELECT MAX(v) FROM topic"))
                .hasStackTraceContaining(
                        "'drop' for option 'lake.waterline.on-late': table default_catalog.default_database.topic has updates");
    }

    /** The plan's line for a count by day of a query's {@code ts}. */
    private String topOf(String input) {
        return plan(BY.formatted("CAST(ts AS DATE)", "(" + input + ")"))
                .lines()
                .findFirst()
                .orElseThrow();
    }
}
