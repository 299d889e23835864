package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WatermarkITCase extends StreamCase {
    private static final String EVENTS =
            "(id BIGINT, kind STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)";
    private static final String PER_HOUR =
            "SELECT HOUR(window_start), COUNT(*) FROM TUMBLE(%s, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end";

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noBackfillRowIsLateAndOneNewRowClosesAWindow(boolean appendOnly) {
        numbers(30_000);
        declare(EVENTS, "append-only=" + appendOnly, "sort-by=ts DESC");
        for (int hour = 2; hour >= 0; hour--) {
            sql.run(
                    "INSERT INTO t SELECT n, 'a', TIMESTAMPADD(SECOND, CAST(MOD(n, 3600) AS INT), TIMESTAMP '2026-01-01 0%s:00:00') FROM numbers",
                    hour);
        }
        streaming.set("parallelism.default", "4").set("pipeline.auto-watermark-interval", "1 ms");

        LiveQuery query = stream(PER_HOUR, "TABLE t").awaitRows("0|30000", "1|30000");
        sql.run("INSERT INTO t VALUES (1, 'a', TIMESTAMP '2026-01-01 03:00:01')");

        query.awaitRows("0|30000", "1|30000", "2|30000");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void rowsThatAFilterSkipsStillAdvanceTheWatermark(boolean appendOnly) {
        declare(
                "(kind STRING, millis BIGINT, ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts)",
                "append-only=" + appendOnly);
        sql.run("INSERT INTO t VALUES ('a', 1000), ('b', 2000)");
        streaming.run("CREATE VIEW wanted AS SELECT * FROM t WHERE kind = 'a'");
        LiveQuery query = stream(PER_HOUR, "TABLE wanted");

        sql.run("INSERT INTO t VALUES ('b', 7200000)");

        query.awaitRows("0|1");
        assertThat(LakeCluster.scanCounts(query.job.getJobID().toString()).get("filesRead"))
                .isLessThan(3);
        assertThat(streaming.explain(PER_HOUR, "TABLE wanted")).containsPattern("filter=\\[=\\(kind.*watermark=\\[");
    }

    @Test
    void aFilterOnTheTimeColumnIsPushedAndExact() {
        declare(EVENTS);
        sql.run(
                "INSERT INTO t VALUES (1, 'a', TIMESTAMP '2026-01-01 00:00:00'), (2, 'a', TIMESTAMP '2026-01-02 00:00:00')");
        String select = "SELECT id FROM t WHERE ts > TIMESTAMP '2026-01-01 00:00:00'";

        assertThat(streaming.explain(select)).contains("filter=[>(ts");
        assertThat(stream(select).awaitRows("2").log()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anIdleTableDoesNotHoldAUnionBack(boolean appendOnly) {
        declare(EVENTS, "append-only=true");
        declareOther("quiet", EVENTS, "append-only=" + appendOnly, "scan.watermark.idle-timeout=200 ms");
        sql.run("INSERT INTO quiet VALUES (1, 'a', TIMESTAMP '2026-01-01 00:10:00')");
        sql.run(
                "INSERT INTO t VALUES (1, 'a', TIMESTAMP '2026-01-01 00:20:00'), (2, 'a', TIMESTAMP '2026-01-01 05:00:00')");
        streaming.run("CREATE VIEW together AS SELECT * FROM t UNION ALL SELECT * FROM quiet");

        stream(PER_HOUR, "TABLE together").awaitRows("0|2");
    }

    @Test
    void aKeyedTableServesATemporalJoin() {
        declare("(id BIGINT, rate BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts, PRIMARY KEY (id) NOT ENFORCED)");
        declareOther("orders", EVENTS, "append-only=true");
        sql.run("INSERT INTO t VALUES (1, 10, TIMESTAMP '2026-01-01 00:00:00')");
        sql.run(
                "INSERT INTO orders VALUES (1, 'early', TIMESTAMP '2026-01-01 01:00:00'), (1, 'late', TIMESTAMP '2026-01-01 03:00:00'),"
                        + " (9, 'end', TIMESTAMP '2026-01-01 09:00:00')");
        LiveQuery query = stream("SELECT kind, rate FROM orders o JOIN t FOR SYSTEM_TIME AS OF o.ts ON o.id = t.id");

        sql.run("UPDATE t SET rate = 20, ts = TIMESTAMP '2026-01-01 02:00:00'");
        sql.run("INSERT INTO t VALUES (2, 0, TIMESTAMP '2026-01-01 08:00:00')");

        query.awaitRows("early|10", "late|20");
    }

    @Test
    void noRowOfAFolderIsLate() throws SQLException {
        Path file = path.resolveSibling("backwards.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (SELECT range AS id, 'a' AS kind, TIMESTAMP '2026-01-01 01:59:59' - to_milliseconds(range * 20) AS ts FROM range(300000)) TO '%s'",
                    file);
        }
        declareAt(file, "t", EVENTS);
        streaming.set("pipeline.auto-watermark-interval", "1 ms");

        assertThat(streaming.rows(PER_HOUR, "TABLE t")).containsExactly("0|120049", "1|179951");
    }
}
