package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Slowly;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.List;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.PlanReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceWaterlineITCase extends StreamCase {
    private static final String EVENTS = "(id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())";
    private static final String LATENESS = "waterline.lateness=1 h";
    private static final String PER_HOUR =
            "SELECT HOUR(window_start), COUNT(*) FROM TUMBLE(TABLE %s, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end";
    private static final String WATERMARKS = "SELECT id, CAST(CURRENT_WATERMARK(ts) AS STRING) FROM t";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (ts TIMESTAMP(3))                                                               | 1 h  | the DDL has no WATERMARK
            (ts TIMESTAMP(3), WATERMARK FOR ts AS ts)                                       | 1 h  | Declare WATERMARK FOR ts AS SOURCE_WATERMARK()
            (n BIGINT, ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS SOURCE_WATERMARK()) | 1 h  | 'ts', a computed or metadata column
            (ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())                       | -1 h | Use a duration of 0 or more
            """)
    void aLatenessThatCannotHoldIsRefused(String definition, String lateness, String reason) {
        declare(definition, "waterline.lateness=" + lateness);

        assertThatThrownBy(() -> streaming.explain("SELECT * FROM t"))
                .hasStackTraceContaining("option 'waterline.lateness'")
                .hasStackTraceContaining(reason);
    }

    @Test
    void aSourceWatermarkNeedsALatenessOnlyInAStream() {
        declare(EVENTS);
        sql.run("INSERT INTO t VALUES (1, TIMESTAMP '2026-01-01 10:00:00')");

        assertThat(sql.rows("SELECT id FROM t")).containsExactly("1");
        assertThatThrownBy(() -> stream("SELECT * FROM t"))
                .hasStackTraceContaining("the table has no waterline. Set 'waterline.lateness'");
    }

    @Test
    void theWatermarkIsPushedBesideAFilter() {
        declare(EVENTS, LATENESS);
        sql.run("INSERT INTO t VALUES (1, TIMESTAMP '2026-01-01 10:00:00')");

        assertThat(streaming.explain("SELECT * FROM t WHERE id IN (1, 5)"))
                .containsPattern("filter=\\[OR.*watermark=\\[SOURCE_WATERMARK\\(\\)]");
        stream("SELECT id FROM t WHERE id IN (1, 5)").awaitRows("1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void rowsThatAFilterSkipsRaiseItAndARowAtTheWaterlineIsOnTime(boolean appendOnly) {
        declare(EVENTS, LATENESS, "append-only=" + appendOnly);
        sql.run("INSERT INTO t VALUES (1, %s), (9, %s)", at("09:30:00"), at("11:59:59.999"));
        declare(
                "(id BIGINT, twice AS 2 * id, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())",
                "scan.watermark.idle-timeout=1 ms");
        streaming.run("CREATE VIEW wanted AS SELECT twice, ts FROM t WHERE id < 5");
        LiveQuery query = stream(PER_HOUR, "wanted").awaitRows("9|1");

        sql.run("INSERT INTO t VALUES (2, %s)", at("10:59:59.999"));
        IcebergTable other = IcebergTable.besideOtherWriters(path);
        other.append(List.of(other.row(9L, LocalDateTime.parse("2026-01-01T12:00"))));

        query.awaitRows("9|1", "10|1");
    }

    @Test
    void itIsCutToTheDeclaredPrecisionAndAPlainStreamGoesOnAfterAFrozenRowChanges() {
        declare(EVENTS, LATENESS);
        sql.run("INSERT INTO t VALUES (1, %s)", at("12:00:00.750"));
        declare("(id BIGINT, ts TIMESTAMP(0), WATERMARK FOR ts AS SOURCE_WATERMARK())", "scan.startup.mode=latest");
        streaming.set("parallelism.default", "1");
        LiveQuery query = stream("SELECT id, CURRENT_WATERMARK(ts) FROM t");
        awaitRunning(query.job);

        sql.run("INSERT INTO t /*+ OPTIONS('waterline.enforce' = 'false') */ VALUES (2, %s)", at("01:00:00"));

        Eventually.holds(() -> assertThat(query.changes()).hasSize(1));
        assertThat(query.changes().get(0).getField(1)).isEqualTo(LocalDateTime.parse("2026-01-01T10:59:59.999"));
    }

    @Test
    void aCompiledPlanEmitsItAgainAfterARestore() throws Exception {
        declare(EVENTS, LATENESS, "append-only=true");
        Path seen = declareOther("seen", "(id BIGINT, mark STRING)");
        sql.run("INSERT INTO t VALUES (1, %s)", at("12:00:00"));
        checkpointEvery("100 ms");
        streaming.set("parallelism.default", "1");
        PlanReference plan = PlanReference.fromJsonString(streaming
                .environment()
                .compilePlanSql("INSERT INTO seen " + WATERMARKS)
                .asJsonString());
        JobClient first =
                streaming.environment().executePlan(plan).getJobClient().orElseThrow();
        awaitTable(first, seen, List.of("1|NULL"));
        stop(first);

        sql.run("INSERT INTO t VALUES (2, %s)", at("13:00:00"));
        JobClient second =
                streaming.environment().executePlan(plan).getJobClient().orElseThrow();

        awaitTable(second, seen, List.of("1|NULL", "2|2026-01-01 10:59:59.999"));
    }

    @Test
    void aScanThroughAnIndexEmitsItAndKeepsItsInList() {
        declare(EVENTS, LATENESS);
        sql.run("INSERT INTO t VALUES (1, %s), (2, %s), (9, %s)", at("09:00:00"), at("09:00:00"), at("12:00:00"));
        sql.run("CREATE INDEX by_id ON t (id) INCLUDE (ts)");
        streaming.run(
                "CREATE VIEW wanted AS SELECT * FROM t /*+ OPTIONS('scan.index' = 'by_id') */ WHERE id IN (1, 5)");

        assertThat(streaming.explain(PER_HOUR, "wanted"))
                .contains("index=by_id")
                .doesNotContain("Union");
        stream(PER_HOUR, "wanted").awaitRows("9|1");
    }

    @Test
    void aStreamFailsOnceTheTableStoresAnotherLateness() {
        declare(EVENTS);
        sql.run("INSERT INTO t VALUES (1, %s)", at("12:00:00"));
        LiveQuery query = stream("SELECT id FROM t /*+ OPTIONS('waterline.lateness' = '1 h') */")
                .awaitRows("1");

        sql.run("INSERT INTO t /*+ OPTIONS('waterline.lateness' = '2 h') */ VALUES (2, %s)", at("12:00:00"));

        query.awaitFailure("it now has a waterline with another column or lateness");
    }

    @Test
    void scansWithDifferentColumnsBothEmitIt() {
        declare(
                "(a BIGINT, b BIGINT, c BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())",
                LATENESS,
                "append-only=true");
        sql.run("INSERT INTO t VALUES (1, 2, 3, %s), (4, 5, 6, %s)", at("09:00:00"), at("12:00:00"));
        String sum = "SELECT SUM(%s) FROM TUMBLE((SELECT %<s, ts FROM t), DESCRIPTOR(ts), INTERVAL '1' HOUR)"
                + " GROUP BY window_start, window_end";

        stream(sum.formatted("a") + " UNION ALL " + sum.formatted("b")).awaitRows("1", "2");
        String running = "SELECT SUM(%s) OVER (ORDER BY ts) FROM t";
        for (String retention : List.of("true", "false")) {
            streaming.set("lake.retention.enabled", retention);
            assertThat(stream(running.formatted("a") + " UNION ALL " + running.formatted("b"))
                            .awaitRows("1", "2")
                            .log())
                    .hasSize(2);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBackfillRaisesItAsItGoesThroughARescaleAndAFailure(boolean appendOnly) throws Exception {
        int rows = 400_000;
        numbers(rows);
        declare(
                EVENTS,
                LATENESS,
                "append-only=" + appendOnly,
                "sort-by=ts",
                "write.parquet.compression-codec=none",
                "write.parquet.row-group-row-limit=20000");
        Path result = declareOther(
                "totals", "(k INT, n BIGINT, total BIGINT, late BIGINT, marks BIGINT, PRIMARY KEY (k) NOT ENFORCED)");
        sql.run("INSERT INTO t SELECT n, TIMESTAMPADD(SECOND, CAST(n AS INT), %s) FROM numbers", at("00:00:00"));
        checkpointEvery("200 ms");
        Slowly.registerIn(streaming, 200);

        String insert = """
                INSERT INTO totals SELECT 0, COUNT(*), SUM(id), COUNT(*) FILTER (WHERE late), COUNT(*) FILTER (WHERE marked)
                FROM (SELECT slowly(id) AS id, ts <= CURRENT_WATERMARK(ts) AS late, CURRENT_WATERMARK(ts) IS NOT NULL AS marked FROM t)
                """;
        JobClient first = job(insert);
        Slowly.awaitMoreRows(100_000);
        stop(first);
        assertThat(Slowly.rowsSeen()).isLessThan(rows);

        streaming.set("parallelism.default", "3");
        job(insert);
        Slowly.awaitMoreRows(10_000);
        Slowly.failOnce();
        Slowly.hurry();

        Eventually.holds(() -> assertThat(IcebergTable.load(result).rows())
                .singleElement(STRING)
                .startsWith("0|%s|%s|0|".formatted(rows, rows * (rows - 1L) / 2)));
        assertThat((Long) IcebergTable.load(result).records().get(0).getField("marks"))
                .isGreaterThan(rows / 2);
    }

    private static String at(String time) {
        return "TIMESTAMP '2026-01-01 " + time + "'";
    }
}
