package io.flinklake.e2e.vector;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableResult;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A condition on the day, month or year of a time skips files, in batch jobs, changes and streams, and loses no row. */
class TimeRangesITCase extends StreamCase {
    private static final String COLUMNS = "(id BIGINT, ts TIMESTAMP(6), z TIMESTAMP_LTZ(3), d DATE, part INT)";
    private static final int FILES = 12;

    /** One row every 20 minutes from late in 2023 to the end of 2024, with some NULLs, in files of consecutive rows. */
    @BeforeEach
    void write() {
        declare(COLUMNS + " PARTITIONED BY (part)");
        numbers(28_800);
        sql.run(
                "INSERT INTO t SELECT n, ts, CAST(ts AS TIMESTAMP_LTZ(3)), CAST(ts AS DATE), CAST(n / 2400 AS INT) FROM ("
                        + "SELECT n, CASE WHEN n <> 5 THEN TIMESTAMPADD(MINUTE, CAST(20 * n AS INT), TIMESTAMP '2023-12-01 00:00:00.000') END AS ts FROM numbers)");
        declareAs("plain", COLUMNS, "scan.pruning=false");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTC", "America/New_York", "Australia/Lord_Howe"})
    void aQuerySkipsFiles(String zone) {
        sql.set("table.local-time-zone", zone).set("parallelism.default", "1");
        for (String condition : List.of(
                "CAST(z AS DATE) = DATE '2024-03-10'",
                "DATE_FORMAT(z, 'yyyy-MM-dd HH') = '2024-11-03 01'",
                "YEAR(ts) = 2023",
                "MONTH(d + INTERVAL '1' MONTH) = 3",
                "EXTRACT(YEAR FROM z) = 2024 AND EXTRACT(MONTH FROM z) IN (4, 10)",
                "FLOOR(ts TO MONTH) = TIMESTAMP '2024-02-01 00:00:00' OR COALESCE(YEAR(ts), 0) = 0",
                "(MONTH(d) = 6 AND id > 7) OR (DATE_FORMAT(CAST(d AS TIMESTAMP), 'MM-dd') = '01-01' AND QUARTER(d) = 1)")) {
            TableResult result = sql.environment().executeSql("SELECT id FROM t WHERE " + condition);
            List<String> rows = DuckDb.asRows(QueryResults.fetch(result, Duration.ofSeconds(1)));

            assertThat(rows).as(condition).isNotEmpty().isEqualTo(sql.rows("SELECT id FROM plain WHERE " + condition));
            assertThat(filesRead(result.getJobClient().orElseThrow()))
                    .as(condition)
                    .isLessThanOrEqualTo(FILES / 3);
        }
    }

    @Test
    void aLookupJoinComparesAFunctionWithTheOtherRow() {
        String query = "SELECT t.id FROM (SELECT n, n + 2000 AS y, PROCTIME() AS now FROM numbers WHERE n < 30) AS p"
                + " JOIN t FOR SYSTEM_TIME AS OF p.now ON t.id = p.n AND YEAR(t.ts) = p.y";

        assertThat(sql.rows(query)).containsExactly("23");
    }

    @Test
    void anIndexServesTheRange() {
        sql.run("CREATE INDEX by_time ON t (ts) INCLUDE (id)");

        assertThat(
                        sql.explain(
                                "SELECT id FROM t /*+ OPTIONS('scan.index' = 'by_time') */ WHERE CAST(ts AS DATE) = DATE '2024-05-05'"))
                .contains("index=by_time", "2024-05-06");
    }

    @Test
    void aDeleteTestsItsConditionInTheScan() {
        String delete = "DELETE FROM t WHERE MONTH(ts) = 2 AND MOD(id, 7) < part";
        List<String> kept =
                sql.rows("SELECT COUNT(*), SUM(id) FROM plain WHERE (MONTH(ts) = 2 AND MOD(id, 7) < part) IS NOT TRUE");

        assertThat(sql.explain(delete)).contains(SessionPair.FUSED, "2024-03-01");
        sql.run(delete);
        assertThat(sql.rows("SELECT COUNT(*), SUM(id) FROM plain")).isEqualTo(kept);
    }

    @Test
    void aBackfillSkipsFilesAndLaterChangesStillArrive() {
        LiveQuery query = stream("SELECT id FROM t WHERE DATE_FORMAT(ts, 'MM-dd') = '01-05' AND MOD(id, 36) = 0")
                .awaitRows("2520", "2556");

        assertThat(filesRead(query.job)).isEqualTo(1);
        sql.run(
                "INSERT INTO t (id, ts, part) VALUES (0, TIMESTAMP '2031-01-05 10:00:00', 0), (36, TIMESTAMP '2031-01-06 10:00:00', 0)");
        sql.run("DELETE FROM t WHERE id = 2520");
        query.awaitRows("0", "2556");
    }

    @Test
    void aScanThatTwoConditionsShareServesBoth() {
        stream("SELECT id FROM t WHERE MOD(id, 20000) = 1 UNION ALL SELECT id FROM t WHERE MOD(id, 20000) = 2")
                .awaitRows("1", "20001", "2", "20002");
    }

    @Test
    void aStreamIsRestoredFromStateThatWasTakenWithoutVectors() throws Exception {
        Path copy = declareOther("picked", "(id BIGINT)");
        declareAs("t", COLUMNS, "append-only=true");
        String insert =
                "INSERT INTO picked SELECT id FROM t WHERE CAST(ts AS DATE) = DATE '2024-01-05' AND MOD(id, 36) = 0";
        checkpointEvery("100 ms");
        streaming.set("lake.vectorization.enabled", "false");
        JobClient first = job(insert);
        awaitTable(first, copy, List.of("2520", "2556"));
        restoreFrom(stop(first));
        sql.run("INSERT INTO t (id, ts, part) VALUES (0, TIMESTAMP '2024-01-05 10:00:00', 0)");
        streaming.set("lake.vectorization.enabled", "true");

        awaitTable(job(insert), copy, List.of("0", "2520", "2556"));
    }

    private static long filesRead(JobClient job) {
        return LakeCluster.scanCounts(job.getJobID().toString()).get("filesRead");
    }
}
