package io.flinklake.e2e.change;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrimaryKeyITCase extends ChangeCase {
    @Test
    void anInsertReplacesTheRowWithItsKeyInAnyPartition() {
        declare("(id INT, region STRING, v INT, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region)");
        sql.run("INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', 3)");
        sql.run("INSERT INTO t VALUES (1, 'b', 10), (4, 'a', 4)");
        assertThat(rows()).containsExactly("1|b|10", "2|a|2", "3|b|3", "4|a|4");
        assertThat(summary()).containsExactly(1, 1, 0);

        sql.run("INSERT OVERWRITE t VALUES (3, 'a', 30)");
        assertThat(rows()).containsExactly("1|b|10", "3|a|30");
    }

    @Test
    void ofRowsWithOneKeyTheLastWinsAlsoUnderADdlWithoutTheKey() {
        numbers(10_000);
        declare("(id INT, v INT, PRIMARY KEY (id) NOT ENFORCED)");
        sql.run("INSERT INTO t VALUES (0, -1)");
        declare("(id INT, v INT)");
        sql.set("parallelism.default", "1").run("INSERT INTO t SELECT MOD(n, 3), n FROM numbers");
        assertThat(rows()).containsExactly("0|9999", "1|9997", "2|9998");
    }

    @Test
    void aKeyOfSeveralColumnsMatchesOnlyAsAWhole() {
        declare("(a INT, b STRING, v INT, PRIMARY KEY (a, b) NOT ENFORCED)", "sort-by=v");
        sql.run("INSERT INTO t VALUES (1, 'x', 1), (1, 'y', 2), (2, 'x', 3), (2, 'y', 4)");
        sql.run("INSERT INTO t VALUES (1, 'x', 5), (2, 'y', 6)");
        assertThat(rows()).containsExactly("1|x|5", "1|y|2", "2|x|3", "2|y|6");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            TIME             | TIME '10:00:00'
            TIMESTAMP(3)     | TIMESTAMP '1969-12-31 23:59:59.999'
            TIMESTAMP(9)     | TIMESTAMP '2020-01-01 00:00:00.123456789'
            TIMESTAMP_LTZ(6) | TO_TIMESTAMP_LTZ(5, 3)
            DATE             | DATE '1960-01-01'
            DECIMAL(9, 2)    | -1.5
            DECIMAL(30, 2)   | -1.5
            BOOLEAN          | TRUE
            BINARY(2)        | X'FF00'
            BYTES            | X'FF00'
            STRING           | 'é, and longer than a bound'""")
    void aKeyOfAnyTypeIsFoundAgain(String type, String value) {
        declare("(k " + type + ", v INT, PRIMARY KEY (k) NOT ENFORCED)");
        sql.run("INSERT INTO t VALUES (%s, 1)", value);
        sql.run("INSERT INTO t VALUES (%s, 2)", value);
        assertThat(iceberg().records())
                .singleElement()
                .extracting(row -> row.get(1))
                .isEqualTo(2);
    }

    @Test
    void manyKeysAreLookedUpAStretchAtATime() {
        numbers(300_000);
        declare("(id INT, v INT, PRIMARY KEY (id) NOT ENFORCED)", "sink.parallelism=1");
        sql.run("INSERT INTO t SELECT n * 2, 1 FROM numbers");
        sql.run("INSERT INTO t SELECT n * 3, 2 FROM numbers");
        assertThat(sql.rows("SELECT COUNT(*), COUNT(DISTINCT id), SUM(v) FROM t"))
                .containsExactly("500000|500000|800000");
    }

    @Test
    void anUpdateMayChangeKeysButNotMakeTwoAlike() {
        declare("(id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED)");
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
        sql.run("UPDATE t SET id = id + 1");
        assertThat(rows()).containsExactly("2|a", "3|b", "4|c");

        assertRefused("UPDATE t SET id = 4 WHERE id = 2", "another row already has the primary key (4)");
        assertRefused("UPDATE t SET id = 7 WHERE id < 4", "more than one new row has the primary key [7]");
        assertRefused("UPDATE t SET id = CAST(NULL AS INT) WHERE id = 2", "'id'", "it is NOT NULL");
        String merge = "MERGE INTO t USING (VALUES (3, 'x'), (8, 'b')) AS s (id, v) ON t.v = s.v ";
        assertRefused(merge + "WHEN NOT MATCHED THEN INSERT *", "another row already has the primary key (3)");
        sql.run(merge + "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *");
        assertThat(rows()).containsExactly("2|a", "3|x", "4|c");
    }
}
