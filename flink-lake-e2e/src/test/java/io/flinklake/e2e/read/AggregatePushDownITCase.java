package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.table.api.PlanReference;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Aggregates on vectors give what Flink's own give, to the last bit, through overflows, NULLs and odd numbers. */
@ExtendWith(LakeCluster.class)
class AggregatePushDownITCase {
    private static final String PUSHED = "aggregate(groupBy=";
    private static final String COLUMNS = "(id BIGINT, t TINYINT, i INT, b BIGINT, f FLOAT, d DOUBLE, odd DOUBLE,"
            + " p DECIMAL(15, 2), q DECIMAL(18, 3), w DECIMAL(30, 4), s STRING, g STRING, dt DATE, ts TIMESTAMP(6),"
            + " flag BOOLEAN, r ROW<x INT, y STRING>, nothing INT)";

    @TempDir
    static Path folder;

    private static Sql sql;

    /** Its scans have one reader too, so that sums round alike. But they emit partial aggregates, for Flink to merge. */
    private static Sql twoPhases;

    @BeforeAll
    static void write() throws Exception {
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("""
                    COPY (SELECT id, (hash(id, 1) %% 256)::INT - 128 AS t,
                        if(id %% 7 = 0, NULL, (hash(id, 2) %% 4294967296)::BIGINT - 2147483648)::INT AS i,
                        (hash(id, 3)::HUGEINT - 9223372036854775808)::BIGINT AS b,
                        (hash(id, 4) %% 1000)::FLOAT / 7::FLOAT AS f,
                        if(id %% 5 = 0, NULL, (hash(id, 5) %% 100000)::DOUBLE / 3) AS d,
                        ['nan', '-0.0', '0.0', 'inf', NULL, '1.5'][1 + id %% 6]::DOUBLE AS odd,
                        if(id %% 11 = 0, NULL, ((hash(id, 6) %% 2000000)::BIGINT - 900000) * 0.01)::DECIMAL(15, 2) AS p,
                        (if(id < 9000, id, hash(id, 7) %% 999999999999999999)::DECIMAL(30, 0) * 0.001)::DECIMAL(18, 3) AS q,
                        if(id %% 3 = 0, NULL, hash(id, 8)::DECIMAL(30, 4)) AS w,
                        if(id %% 13 = 0, NULL, repeat(['a', 'é', '😀'][1 + id %% 3], id %% 12) || md5(id::VARCHAR)[:id %% 20]) AS s,
                        ['', 'a', NULL, 'a long key of many bytes', 'a long key of many bites'][1 + id %% 5] AS g,
                        DATE '2026-01-01' + (id %% 9)::INT AS dt, make_timestamp(id * 1001) AS ts, id %% 4 = 0 AS flag,
                        if(id %% 10 = 0, NULL, {x: (id %% 8)::INT, y: 'y'}) AS r, NULL::INT AS nothing
                      FROM range(20000) numbers(id)) TO '%s' (ROW_GROUP_SIZE 6000)
                    """, folder.resolve("t.parquet"));
            duckDb.run(
                    "COPY (SELECT range %% 300000 AS id FROM range(700000)) TO '%s'", folder.resolve("many.parquet"));
        }
        sql = session();
        twoPhases = session()
                .set("parallelism.default", "-1")
                .set("execution.batch.adaptive.auto-parallelism.max-parallelism", "1");
    }

    private static Sql session() {
        Sql session =
                Sql.batch().set("parallelism.default", "1").set("table.optimizer.agg-phase-strategy", "TWO_PHASE");
        String with = "WITH ('connector' = 'lake', 'path' = '%s', 'scan.pruning' = '%s')";
        session.run("CREATE TABLE t %s " + with, COLUMNS, folder.resolve("t.parquet"), true);
        session.run("CREATE TABLE plain %s " + with, COLUMNS, folder.resolve("t.parquet"), false);
        session.run("CREATE TABLE many (id BIGINT) " + with, folder.resolve("many.parquet"), true);
        return session;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SUM(t), SUM(i), SUM(b), SUM(f), SUM(d), SUM(p), SUM(q), SUM(w), SUM(nothing), COUNT(*) FROM %s",
                "AVG(t), AVG(i), AVG(b), AVG(f), AVG(d), AVG(p), AVG(w), AVG(nothing) FROM %s",
                "SUM(i * i), SUM(t * t + t), SUM(b - i), SUM(CAST(i AS BIGINT) * 3), COUNT(i + nothing) FROM %s",
                "SUM(d * 1.1), SUM(d * p - f), SUM(b + d), SUM(CAST(i AS DOUBLE)), SUM(2.5e0 * d) FROM %s",
                "SUM(p * (1 - p) * (1 + p)), SUM(q * q), AVG(q * p + i), SUM(w - p), SUM(b * q), MAX(p + 1) FROM %s WHERE id < 9020",
                "id, SUM(q * q * 1000000) FROM %s WHERE id BETWEEN 8990 AND 9020 GROUP BY id",
                "dt, MAX(s), MIN(g), AVG(p) FROM %s GROUP BY dt",
                "SUM(CHAR_LENGTH(s)), MIN(s), MAX(s), MAX(CHAR_LENGTH(s)), MIN(w), MAX(ts), MIN(flag) FROM %s",
                "g, flag, COUNT(*), COUNT(s), SUM(d), AVG(p), MIN(i), MAX(id), MIN(dt), MAX(q) FROM %s GROUP BY g, flag",
                "odd, SUM(odd), AVG(odd), COUNT(*) FROM %s GROUP BY odd",
                "dt, r.x, i * 0, SUM(r.x) FROM %s WHERE id > 77 AND g <> 'a' GROUP BY dt, r.x, i * 0",
                "s, w, ts, SUM(t) FROM %s GROUP BY s, w, ts",
                "CHAR_LENGTH(s), COUNT(*) FROM %s GROUP BY CHAR_LENGTH(s)",
                "SUM(i), AVG(p), COUNT(*) FROM %s WHERE id < 0",
                "g, SUM(i) FROM %s WHERE id < 0 GROUP BY g",
                "SUM(i) FROM %1$s UNION ALL SELECT SUM(t + 0) FROM %1$s UNION ALL SELECT SUM(i + 1) FROM %1$s",
                "SUM(i), MAX(odd), MIN(odd), MIN(f) FROM %s",
                "g, AVG(p), MAX(UPPER(s)) FROM %s GROUP BY g",
                "SUM(p / 3), SUM(CAST(b AS INT)), SUM(i) FILTER (WHERE flag), COUNT(*) FILTER (WHERE i > t) FROM %s",
                "SUM(w * w) FROM %s WHERE id < 3",
                "q * q, COUNT(*) FROM %s WHERE id < 9 GROUP BY q * q",
                "flag, COUNT(DISTINCT g), SUM(DISTINCT t), AVG(i) FROM %s WHERE i > t GROUP BY flag",
                "UPPER(g), dt, SUM(p) FROM %s GROUP BY CUBE (UPPER(g), dt)",
                "DISTINCT g, odd FROM %s"
            })
    void theSourceComputes(String query) {
        List<String> expected = sql.rows("SELECT " + query, "plain");
        for (Sql session : List.of(sql, twoPhases)) {
            assertThat(session.explain("SELECT " + query, "t")).contains(PUSHED);
            assertThat(session.rows("SELECT " + query, "t")).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "AVG(p), COUNT(r) FROM %s",
                "g, AVG(p), CHAR_LENGTH(LISTAGG(g)) FROM %s GROUP BY g",
                "r, COUNT(*) FROM %s GROUP BY r"
            })
    void flinkComputes(String query) {
        assertThat(sql.explain("SELECT " + query, "t")).doesNotContain(PUSHED);
        assertThat(sql.rows("SELECT " + query, "t")).isEqualTo(sql.rows("SELECT " + query, "plain"));
    }

    @Test
    void manyGroupsAreAllCounted() {
        String query = "SELECT n, COUNT(*) FROM (SELECT id, COUNT(*) AS n FROM many GROUP BY id) GROUP BY n";

        assertThat(sql.explain(query)).contains(PUSHED);
        assertThat(sql.rows(query)).containsExactly("2|200000", "3|100000");
    }

    @Test
    void aCompiledPlanKeepsTheTerms() throws Exception {
        String sink = "CREATE TABLE sums (g STRING, total DECIMAL(38, 4), mean DECIMAL(38, 6))"
                + " WITH ('connector' = 'lake', 'path' = '%s')".formatted(folder.resolve("sums"));
        String query = "SELECT g, SUM(p * (1 - p)), AVG(p) FROM %s GROUP BY g";
        Sql first = session();
        first.run(sink);
        String plan = first.environment()
                .compilePlanSql("INSERT INTO sums " + query.formatted("t"))
                .asJsonString();
        Sql second = session();
        second.run(sink);

        second.environment().executePlan(PlanReference.fromJsonString(plan)).await();

        assertThat(plan).contains("lake1: ");
        List<String> expected = sql.rows(query, "plain");
        assertThat(second.rows("SELECT * FROM sums")).hasSize(5).isEqualTo(expected);
    }

    @Test
    void aPlanThatAnEarlierBuildCompiledStillRuns() throws Exception {
        Sql session = session();
        session.run(
                "CREATE TEMPORARY TABLE stored (i INT, d DOUBLE, p DECIMAL(15, 2), s STRING, r ROW<x INT, y STRING>) WITH ('connector' = 'lake', 'path' = '%s')",
                folder.resolve("t.parquet"));
        session.run(
                "CREATE TEMPORARY TABLE totals (x INT, a DECIMAL(38, 4), b DECIMAL(38, 6), c BIGINT, d DOUBLE, e INT, n BIGINT) WITH ('connector' = 'lake', 'path' = '%s')",
                folder.resolve("totals"));

        session.environment()
                .executePlan(PlanReference.fromResource("io/flinklake/e2e/read/aggregate-0.2.0.json"))
                .await();

        assertThat(session.rows("SELECT * FROM totals"))
                .isNotEmpty()
                .isEqualTo(
                        sql.rows(
                                "SELECT i * 2, SUM(p * (1 - p)), AVG(p), SUM(CAST(i AS BIGINT) + 2), SUM(d * 2 + i * -1.5e0), MAX(CHAR_LENGTH(s)), COUNT(*) FROM plain GROUP BY i * 2"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"SUM(t), AVG(p), COUNT(*), COUNT(d)", "MAX(s), AVG(t), SUM(w)"})
    void anAggregateThatFlinkPlansInOnePhaseIsSplit(String calls) {
        Sql session =
                session().set("table.optimizer.agg-phase-strategy", "AUTO").set("parallelism.default", "2");
        String query = "SELECT dt, i, " + calls + " FROM %s GROUP BY i, dt";

        assertThat(session.explain(query, "plain")).contains("isMerge=[false]");
        assertThat(session.explain(query, "t")).contains(PUSHED, "isMerge=[true]");
        assertThat(session.rows(query, "t")).isEqualTo(session.rows(query, "plain"));
    }
}
