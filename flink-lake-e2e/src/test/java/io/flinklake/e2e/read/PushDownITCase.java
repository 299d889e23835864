package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What reaches the source, as plans show it, and that the answers stay DuckDB's. */
@ExtendWith(LakeCluster.class)
class PushDownITCase {
    @TempDir
    static Path folder;

    private static DuckDb duckDb;

    private final Sql sql = Sql.batch();

    @BeforeAll
    static void writeFile() {
        duckDb = new DuckDb();
        duckDb.run("""
                CREATE TABLE t AS SELECT range AS id, nullif(range % 10, 3)::INT AS n, 'name ' || range % 500 AS s, range / 4 AS x,
                  {'age': (range % 90)::INT, 'name': 'w' || range} AS who FROM range(10000)""");
        duckDb.run("COPY t TO '%s' (ROW_GROUP_SIZE 2048)", folder.resolve("t.parquet"));
    }

    @AfterAll
    static void closeDuckDb() throws SQLException {
        duckDb.close();
    }

    @BeforeEach
    void declare() {
        sql.run(
                "CREATE TABLE t (id BIGINT, n INT, s STRING, x DOUBLE, who ROW<age INT, name STRING>) WITH ('connector' = 'lake', 'path' = '%s')",
                folder.resolve("t.parquet"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "n BETWEEN 2 AND 4 AND id < 30",
                "s LIKE 'name 49%' AND n IS NULL",
                "NOT (n = 1 OR id > 20)",
                "who.age = 7 OR who.name = 'w9'",
                "s IN ('name 1', 'name 22', 'name 1 ', 'name 333') AND id < 999",
                "(id < 9 AND n > 2) OR (id < 14 AND n > 4) OR (id > 5 AND id < 40 AND n < 6) OR (id = 8 AND s = 'name 8')"
            })
    void anExactFilterLeavesFlinkNothingToTest(String filter) {
        String query = "SELECT id FROM t WHERE " + filter;
        assertThat(plan(query)).containsPattern("filter=\\[[^\\]]").doesNotContain("where");
        assertThat(sql.rows(query)).isNotEmpty().isEqualTo(duckDb.rows(query));
    }

    @ParameterizedTest
    @ValueSource(strings = {"x < 2.5", "s LIKE 'name 4_1'", "(id < 50 AND MOD(id, 7) = 0) OR id = 9000"})
    void anInexactFilterPrunesAndIsThenEvaluated(String filter) {
        String query = "SELECT id FROM t WHERE " + filter;
        assertThat(plan(query)).containsPattern("filter=\\[[^\\]]").contains("where(");
        assertThat(sql.rows(query)).isNotEmpty().isEqualTo(duckDb.rows(query));
    }

    @Test
    void withoutPruningNothingIsPushedButTheProjection() {
        assertThat(plan("SELECT COUNT(*) FROM t /*+ OPTIONS('scan.pruning' = 'false') */ WHERE id = 4"))
                .contains("filter=[]", "where=", "project=[id]")
                .doesNotContain("aggregates=");
    }

    @Test
    void anInListOfThousandsIsPushed() {
        String values =
                IntStream.range(0, 5000).mapToObj(i -> String.valueOf(i * 3)).collect(Collectors.joining(","));
        String query = "SELECT SUM(id) FROM t WHERE id IN (" + values + ")";
        assertThat(plan(query)).doesNotContain("where=");
        assertThat(sql.rows(query)).isEqualTo(duckDb.rows(query));
    }

    @Test
    void nestedFieldsAndLimitsArePushed() {
        String query = "SELECT who.name FROM t WHERE n = 7 LIMIT 900";
        assertThat(plan(query)).contains("project=[who_name]", "limit=[900]");
        assertThat(sql.rows(query)).hasSize(900).doesNotHaveDuplicates().allMatch(name -> name.endsWith("7"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT COUNT(*) FROM t",
                "SELECT COUNT(n) FROM t",
                "SELECT MIN(s), MAX(id), COUNT(n), COUNT(*) FROM t",
                "SELECT MAX(who.age), MIN(n), COUNT(*) FROM t WHERE id BETWEEN 2000 AND 6200 AND n > 1",
                "SELECT MAX(s), COUNT(*) FROM t WHERE s LIKE 'name 1000%'"
            })
    void countMinAndMaxArePushed(String query) {
        assertThat(plan(query)).contains("aggregates=");
        assertThat(sql.rows(query)).isEqualTo(duckDb.rows(query));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT COUNT(NULLIF(id, 1)) FROM t",
                "SELECT COUNT(CASE WHEN n > 5 THEN 1 END), COUNT(*) FROM t",
                "SELECT MAX(-id), COUNT(n) FROM t",
                "SELECT COUNT(DISTINCT n), MAX(x) FROM t",
                "SELECT COUNT(*) FROM (SELECT * FROM t LIMIT 10)",
                "SELECT n, COUNT(*) FROM t GROUP BY n",
                "SELECT COUNT(*) FROM t a JOIN t b ON a.id = b.n WHERE a.id < 4 AND b.id > 9000",
                "SELECT COUNT(n) FROM t UNION ALL SELECT COUNT(NULLIF(n, 1)) FROM t UNION ALL SELECT MAX(id) FROM t",
                "SELECT id FROM t WHERE id < 2 UNION ALL SELECT n FROM t WHERE id < 2 UNION ALL SELECT id FROM t WHERE id < 3"
            })
    void otherQueriesKeepTheirMeaning(String query) {
        assertThat(sql.rows(query)).isEqualTo(duckDb.rows(query));
    }

    @Test
    void theOptimizerLearnsRowCounts() {
        assertThat(sql.environment().explainSql("SELECT * FROM t", ExplainDetail.ESTIMATED_COST))
                .contains("rowcount = 10000.0");
        assertThat(sql.environment().explainSql("SELECT * FROM t WHERE id < 500", ExplainDetail.ESTIMATED_COST))
                .contains("rowcount = 500.0");
    }

    @Test
    void aCompiledPlanKeepsItsFiltersAndAggregates(@TempDir Path output) throws Exception {
        sql.run("CREATE TABLE result_table (n BIGINT, s STRING) WITH ('connector' = 'lake', 'path' = '%s')", output);
        String values =
                IntStream.range(0, 1500).mapToObj(i -> String.valueOf(i * 5)).collect(Collectors.joining(","));
        String query =
                "SELECT COUNT(n), MAX(s) FROM t WHERE who.age < 50 AND s LIKE 'name 1%' AND id IN (" + values + ")";
        String json = sql.environment()
                .compilePlanSql("INSERT INTO result_table " + query)
                .asJsonString();
        sql.environment().executePlan(PlanReference.fromJsonString(json)).await();
        assertThat(sql.rows("SELECT * FROM result_table")).isEqualTo(duckDb.rows(query));
    }

    private String plan(String query) {
        String plans = sql.explain(query);
        return plans.substring(plans.indexOf("== Optimized Execution Plan =="));
    }
}
