package io.flinklake.e2e.compatibility;

import static org.apache.flink.table.api.Expressions.callSql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.TableCase;
import io.flinklake.e2e.tester.Nest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlannerConfig;
import org.apache.flink.table.api.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Shows, on Flink's own connector, the faults that our planner works around. When a test here fails after an upgrade of
 * Flink, that Flink has fixed the fault, and the class that the test names can go.
 */
class FlinkFaultsITCase extends TableCase {
    private final Sql flink = Sql.batch();
    private final Sql flinkStream = Sql.streaming();

    @BeforeEach
    void declareTables(@TempDir Path folder) throws IOException {
        String version = EnvironmentInformation.getVersion();
        assumeTrue(
                version.equals(System.getProperty("lake.test.compiled-flink", version)),
                "Only the oldest supported Flink counts");
        Files.writeString(folder.resolve("rows.csv"), "1,3\n2,5\n3,\n");
        for (Sql session : List.of(flink, flinkStream)) {
            session.run(
                    "CREATE TABLE t (id INT, v INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'csv.null-literal' = '', 'path' = '%s')",
                    folder);
        }
        declare("(id INT, v INT)");
        sql.run("INSERT INTO t VALUES (1, 3), (2, 5), (3, CAST(NULL AS INT))");
        List.of(sql, flink).forEach(session -> session.environment().createTemporarySystemFunction("nest", Nest.class));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            SelfComparisons;        SELECT id FROM t WHERE v = v;                                                      1 2
            SingleRowJoins;         SELECT SUM(v) FROM t EXCEPT SELECT CAST(COUNT(*) AS INT) FROM t;                   8
            AggregateBelowJoinRule; SELECT DISTINCT a.v FROM t AS a CROSS JOIN t AS b WHERE b.v = 7;                   ""
            OtherConnectorScans;    SELECT id FROM t WHERE nest(id, 'a').core.v = 2;                                   1
            Decorrelation (CALCITE-7010);  SELECT id FROM t AS a WHERE 0 IN (SELECT COUNT(*) FROM t WHERE id = a.v);          2 3
            Decorrelation (FLINK-39720); SELECT id FROM t AS a WHERE EXISTS (SELECT 1 FROM t WHERE id = a.id GROUP BY v HAVING SUM(v) >= 3); 1 2
            Decorrelation (CALCITE-7584); SELECT x.id FROM t AS a, LATERAL (SELECT id FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY id) AS n FROM t WHERE id = a.id) WHERE n = 1) AS x; 1 2 3
            LateralProjections;     SELECT d FROM t, LATERAL (SELECT x * 2 AS d FROM UNNEST(ARRAY[t.id]) AS z (x) WHERE x > 2); 6
            ExactExpressions;       SELECT id FROM t WHERE CAST(id AS STRING) LIKE '';                                 ""
            WindowDigests;          SELECT SUM(10) OVER (ORDER BY id) FROM t UNION ALL SELECT SUM(11) OVER (ORDER BY id) FROM t; 10 11 20 22 30 33
            """)
    void flinkAloneGivesWrongRows(String workaround, String query, String rows) {
        List<String> right =
                Arrays.stream(rows.split(" ")).filter(row -> !row.isEmpty()).toList();

        assertThat(sql.rows(query)).isEqualTo(right);
        assertThat(flink.rows(query)).isNotEqualTo(right);
    }

    /** For {@code TopOnes}. */
    @Test
    void flinkAloneTakesTheLeastRowForOneThatNeverChanges() {
        String least =
                "SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY v) AS n FROM t) WHERE n = 1";

        assertThat(flinkStream.environment().explainSql(least, ExplainDetail.CHANGELOG_MODE))
                .containsPattern("Rank\\(.*changelogMode=\\[I]");
    }

    /** For {@code ExactIn}. Our parser corrects every SQL statement, so Flink's own reads this expression. */
    @Test
    void flinkAloneCutsTheValuesOfAnInList() {
        flink.environment().getConfig().setPlannerConfig(PlannerConfig.EMPTY_CONFIG);
        Table matches = flink.environment().from("t").where(callSql("id IN (1.5, 2)"));

        assertThat(QueryResults.fetch(matches.execute(), Duration.ofSeconds(1))).hasSize(2);
    }

    /** For {@code OuterJoinPadding}. */
    @Test
    void flinkAloneIgnoresTheRetractionsOfAnOuterJoin() {
        assertThat(flinkStream.explain("SELECT MAX(a.id) FROM t AS a LEFT JOIN t AS b ON a.v = b.id WHERE b.v IS NULL"))
                .contains("MAX(")
                .doesNotContain("MAX_RETRACT");
    }
}
