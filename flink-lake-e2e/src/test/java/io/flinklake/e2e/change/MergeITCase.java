package io.flinklake.e2e.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Sql;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MergeITCase extends ChangeCase {
    private static final String SOURCE = "(VALUES (1, 'one'), (2, 'two'), (9, 'nine')) AS s (id, v)";

    @BeforeEach
    void fill() {
        declare("(id INT, v STRING, `when` INT)");
        sql.run("INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20), (3, 'c', 30), (4, 'd', 40)");
    }

    @Test
    void everyKindOfClauseAndTheFirstThatMatchesWins() {
        sql.run("""
                MERGE INTO t AS x USING %s ON x.id = s.id
                WHEN NOT MATCHED BY SOURCE AND id = 3 THEN DELETE
                WHEN MATCHED AND s.id = 1 THEN UPDATE SET x.v = s.v
                WHEN MATCHED AND s.id <= 2 THEN UPDATE SET `when` = `when` + 1, v = NULL
                WHEN MATCHED THEN DELETE
                WHEN NOT MATCHED BY TARGET AND id > 100 THEN INSERT VALUES (id, 'never', 0)
                WHEN NOT MATCHED THEN INSERT (v, id) VALUES (UPPER(v), id)
                WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = v || '!';""", SOURCE);
        assertThat(rows()).containsExactly("1|one|10", "2|NULL|21", "4|d!|40", "9|NINE|NULL");
        assertThat(summary()).containsExactly(1, 3, 1);
    }

    @Test
    void starsGoByNameFromAView() {
        sql.run("CREATE VIEW changes AS SELECT 0 AS `WHEN`, 'extra' AS extra, v, id FROM %s", SOURCE);
        sql.run(
                "merge into default_database.`t` using changes on t.id = changes.id when matched then update set * when not matched then insert *");
        assertThat(rows()).containsExactly("1|one|0", "2|two|0", "3|c|30", "4|d|40", "9|nine|0");
    }

    @Test
    void quotesCommentsAndCaseExpressionsAreNotMistakenForClauses() {
        sql.run("""
                /* WHEN MATCHED */ MERGE INTO t USING (SELECT 1 AS k, ' WHEN MATCHED THEN DELETE; --' AS `then`) -- ON nothing
                ON id = CASE WHEN k = 1 THEN CASE k WHEN 1 THEN 2 END ELSE 0 END // WHEN
                WHEN MATCHED AND CASE WHEN `then` <> 'it''s' THEN TRUE END THEN
                  UPDATE SET v = `then` || ARRAY['a', 'b'][2] /* , id = 0 */, `when` = CASE WHEN id > 1 THEN -1 ELSE 1 END -- the end""");
        assertThat(rows()).contains("2| WHEN MATCHED THEN DELETE; --b|-1").hasSize(4);
    }

    @Test
    void theSourceMayBeTheTargetItselfAndTheConditionAnyOne() {
        sql.run("MERGE INTO t AS a USING t AS b ON a.id > b.id AND b.id = 2 WHEN MATCHED THEN UPDATE SET v = b.v");
        sql.run(
                "MERGE INTO t USING t AS b ON t.id = b.id + 3 WHEN NOT MATCHED AND b.id = 2 THEN INSERT (id) VALUES (b.id + 3)");
        assertThat(rows()).containsExactly("1|a|10", "2|b|20", "3|b|30", "4|b|40", "5|NULL|NULL");
    }

    @Test
    void nullKeysMatchOnlyWhereTheConditionSaysSo() {
        sql.run("INSERT INTO t VALUES (CAST(NULL AS INT), 'null', 0)");
        String source = "(VALUES (CAST(NULL AS BIGINT)), (5000000000)) AS s (k)";
        sql.run("MERGE INTO t USING %s ON id = k WHEN MATCHED THEN DELETE", source);
        assertThat(rows()).hasSize(5);
        sql.run("MERGE INTO t USING %s ON id IS NOT DISTINCT FROM k WHEN MATCHED THEN DELETE", source);
        assertThat(rows()).hasSize(4).doesNotContain("NULL|null|0");
    }

    @Test
    void aValueIsComputedOnlyForTheRowsOfItsClause() {
        sql.run("""
                MERGE INTO t USING (VALUES (1, 'no number'), (9, '90')) AS s (id, v) ON t.id = s.id
                WHEN MATCHED THEN UPDATE SET v = s.v
                WHEN NOT MATCHED AND CAST(v AS INT) > 0 THEN INSERT (id, `when`) VALUES (id, CAST(v AS INT))""");
        assertThat(rows()).contains("1|no number|10", "9|NULL|90");
    }

    @Test
    void nestedValuesAreSetAndKept() {
        path = path.resolveSibling("nested");
        declare(
                "(id INT, tags ARRAY<STRING>, who ROW<name STRING, born DATE>, m MAP<STRING, DECIMAL(20, 2)>, c CHAR(2), ts TIMESTAMP_LTZ(6))");
        sql.run(
                "INSERT INTO t SELECT n, ARRAY['x'], ROW('a', DATE '2000-01-01'), MAP['k', 1.5], 'ab', TO_TIMESTAMP_LTZ(0, 3) FROM (VALUES (1), (2)) v (n)");
        sql.run("""
                MERGE INTO t USING (VALUES (1), (2), (3)) AS s (k) ON id = k
                WHEN MATCHED AND k = 1 THEN UPDATE SET tags = ARRAY['y', CAST(NULL AS STRING)], who = ROW(who.name || 'b', who.born)
                WHEN MATCHED THEN UPDATE SET m = MAP['z', 2], who = NULL, ts = TO_TIMESTAMP_LTZ(5, 3)
                WHEN NOT MATCHED THEN INSERT (id, c) VALUES (k, 'cd')""");
        assertThat(rows())
                .containsExactly(
                        "1|[y, NULL]|[ab, 2000-01-01]|[k=1.50]|ab|1970-01-01T00:00:00Z",
                        "2|[x]|NULL|[z=2.00]|ab|1970-01-01T00:00:00.005Z",
                        "3|NULL|NULL|NULL|cd|NULL");
    }

    @Test
    void aSmallMergeReadsLittleOfALargeTable() {
        path = path.resolveSibling("large");
        numbers(100_000);
        declare("(id INT, v BIGINT)", "sort-by=id", "sink.parallelism=1", "write.parquet.page-row-limit=500");
        sql.run("INSERT INTO t SELECT n, 0 FROM numbers");
        String merge =
                "MERGE INTO t USING (SELECT CAST(n AS BIGINT) * 30000 AS k FROM numbers WHERE n < 5) AS s ON t.id = s.k"
                        + " WHEN MATCHED THEN UPDATE SET v = v + 1 WHEN NOT MATCHED THEN INSERT VALUES (CAST(k AS INT), 7)";
        assertThat(sql.rows("EXPLAIN " + merge).get(0)).contains("DynamicFilteringTableSourceScan");

        assertThat(counted("pagesRead", merge)).as("of 400").isEqualTo(8);
        assertThat(sql.rows("SELECT * FROM t WHERE v > 0"))
                .containsExactly("0|1", "120000|7", "30000|1", "60000|1", "90000|1");
        assertThat(counted("pagesRead", "DELETE FROM t WHERE id IN (SELECT n + 50000 FROM numbers WHERE n < 3)"))
                .isLessThan(5);
        assertThat(summary()).containsExactly(0, 0, 3);
    }

    @Test
    void aSourceThatGivesOtherRowsEachTimeIsReadOnce() {
        path = path.resolveSibling("dense");
        numbers(20_000);
        declare("(id INT, v INT)");
        sql.run("INSERT INTO t SELECT n, 0 FROM numbers");
        sql.run("""
                MERGE INTO t USING (SELECT n * 400 + RAND_INTEGER(400) AS k FROM numbers WHERE n < 50) AS s ON t.id = s.k
                WHEN MATCHED AND RAND() < 0.5 THEN UPDATE SET v = 1
                WHEN MATCHED THEN UPDATE SET v = 2
                WHEN NOT MATCHED THEN INSERT VALUES (k, -1)""");
        assertThat(summary()).containsExactly(0, 50, 0);
        assertThat(sql.rows("SELECT COUNT(*) FROM t WHERE v > 0")).containsExactly("50");
    }

    @Test
    void aRowMatchedTwiceIsRefusedUnlessMatchesDoNothing() {
        String merge = "MERGE INTO t USING (VALUES (1, 5), (1, 6), (8, 7)) AS s (id, n) ON t.id = s.id ";
        assertRefused(
                merge + "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (id)",
                "more than one source row");
        assertRefused(merge + "WHEN MATCHED AND n = 5 THEN UPDATE SET `when` = n", "more than one source row");
        sql.run(merge + "WHEN NOT MATCHED THEN INSERT (id) VALUES (id)");
        assertThat(rows()).hasSize(5);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            WHEN MATCHED THEN UPDATE SET nope = 1                   | line 2, column 30: the target has no column 'nope'
            WHEN MATCHED THEN UPDATE SET v = s.nope                 | line 2, column 36 to line 2, column 39: Column 'nope' not found
            WHEN MATCHED THEN UPDATE SET v = 'a', v = 'b'           | column 'v' is set twice
            WHEN MATCHED THEN UPDATE SET id = s.v                   | cannot be assigned to column 'id' of type INT
            WHEN MATCHED THEN UPDATE SET *                          | * needs a source column 'when'
            WHEN MATCHED THEN UPDATE SET id = 1 +                   | line 2, column 3
            WHEN NOT MATCHED THEN INSERT VALUES (1, 'a')            | there are 2 values for 3 columns
            WHEN NOT MATCHED THEN INSERT (id) VALUES (t.id)         | Table 't' not found
            WHEN NOT MATCHED BY SOURCE AND s.id = 1 THEN DELETE     | Table 's' not found
            WHEN NOT MATCHED THEN DELETE                            | line 2, column 23: expected INSERT, but found DELETE""")
    void mistakesAreReportedWhereTheyStand(String clause, String message) {
        assertRefused("MERGE INTO t USING " + SOURCE + " ON t.id = s.id\n" + clause, message);
        assertThat(sql.environment().listTemporaryTables()).isEmpty();
    }

    @Test
    void aConditionIsNothingButACondition() {
        String merge = "MERGE INTO t USING " + SOURCE + " ON t.id = s.id ";
        assertRefused(merge + "WHERE s.id > 0 WHEN MATCHED THEN DELETE", "SQL parse failed");
        assertRefused(merge + "AND WHEN MATCHED THEN DELETE", "SQL parse failed");
        assertRefused("DELETE FROM t /*+ OPTIONS('scan.index' = 'none') */ WHERE id > 0 LIMIT 1", "LIMIT");
    }

    @Test
    void escapedStringsAndTheStringsOfAHintStayWhole() {
        sql.run("MERGE INTO t /*+ OPTIONS('scan.consumer-id' = 'a*/b') */ USING (VALUES (1)) s (id) ON t.id = s.id"
                + " WHEN MATCHED THEN UPDATE SET v = E'O\\'Brien\\\\'");
        assertThat(sql.rows("SELECT v FROM t WHERE id = 1")).isEqualTo(sql.rows("SELECT E'O\\'Brien\\\\'"));
    }

    @Test
    void nullIntoNotNullAndStreamingModeAreRefused() {
        String merge = "MERGE INTO t USING " + SOURCE + " ON t.id = s.id ";
        declare("(id INT, v STRING NOT NULL, `when` INT)");
        assertRefused(merge + "WHEN MATCHED THEN UPDATE SET v = NULLIF(s.v, 'two')", "NULL to column 'v'");
        assertRefused(merge + "WHEN NOT MATCHED THEN INSERT (id) VALUES (id)", "column 'v' is NOT NULL");
        sql = Sql.streaming();
        declare("(id INT)");
        assertRefused(merge + "WHEN MATCHED THEN DELETE", "Cannot run MERGE", "in streaming mode");
    }
}
