package io.flinklake.e2e.read;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.TableCase;
import java.time.LocalDate;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Conditions as programs generate them. Flink alone overflows its stack on these, or plans them for hours. */
class LongConditionsITCase extends TableCase {
    private static final String PAIRS =
            repeat(1000, " OR ", i -> "(t.id = %d AND t.s = 's%d')".formatted(3 * i, 3 * i));

    private final DuckDb duckDb = new DuckDb();

    @BeforeEach
    void fill() {
        declare("(id INT NOT NULL, n INT, s STRING, d DATE, PRIMARY KEY (id) NOT ENFORCED)");
        duckDb.run("CREATE TABLE t (id INT, n INT, s STRING, d DATE); SET max_expression_depth = 100000");
        String insert = "INSERT INTO t VALUES (3, 3, 's3', DATE '1970-01-04'), (4, 6, 's4', DATE '1970-01-05'),"
                + " (6, CAST(NULL AS INT), CAST(NULL AS STRING), CAST(NULL AS DATE)), (900, 7, 's900', DATE '2000-01-01')";
        sql.run(insert);
        duckDb.run(insert);
    }

    @AfterEach
    void closeDuckDb() throws Exception {
        duckDb.close();
    }

    static Stream<Named<String>> queries() {
        String where = "SELECT id FROM t WHERE ";
        return Stream.of(
                Named.of("the longest list on the key", where + "id IN (" + numbers(100_000) + ")"),
                Named.of("NOT IN", where + "id NOT IN (" + numbers(2000) + ")"),
                Named.of("NOT IN with NULL", where + "id = 3 OR n NOT IN (" + numbers(2000) + ", NULL)"),
                Named.of("strings", where + "s IN (" + repeat(2000, ",", i -> "'s" + 3 * i + "'") + ")"),
                Named.of(
                        "dates as strings",
                        where + "d IN (" + repeat(1000, ",", i -> "'" + LocalDate.ofEpochDay(3L * i) + "'") + ")"),
                Named.of("a list on an expression", where + "id + 2 IN (" + numbers(2000) + ")"),
                Named.of("a long list on an expression", where + "n + 2 NOT IN (" + numbers(20_000) + ")"),
                Named.of("a list as a value", "SELECT id, n IN (" + numbers(2000) + ") FROM t"),
                Named.of(
                        "a long list as a value",
                        "SELECT id, s IN (" + repeat(30_000, ",", i -> "'s" + 3 * i + "'") + ") FROM t"),
                Named.of("a list in CASE", "SELECT CASE WHEN id IN (" + numbers(2000) + ") THEN 1 ELSE 0 END FROM t"),
                Named.of(
                        "a list in ON",
                        "SELECT t.id, u.id FROM t LEFT JOIN t AS u ON t.id = u.id AND u.id IN (" + numbers(2000) + ")"),
                Named.of("ORed equalities", where + repeat(3000, " OR ", i -> "id = " + 3 * i)),
                Named.of("ANDed inequalities", where + repeat(3000, " AND ", i -> "id <> " + 3 * i)),
                Named.of("pairs", where + PAIRS),
                Named.of("negated pairs", where + "NOT (" + PAIRS + ")"),
                Named.of("pairs as a value", "SELECT id, " + PAIRS + " FROM t"),
                Named.of("rows", where + "(id, n) IN (" + repeat(5000, ",", i -> "(" + i + "," + i + ")") + ")"),
                Named.of("ranges", where + repeat(300, " OR ", i -> "id BETWEEN " + 5 * i + " AND " + (5 * i + 1))),
                Named.of(
                        "pairs over a join",
                        "SELECT t.id FROM t JOIN t AS u ON t.n = u.id WHERE " + PAIRS.replace("t.s", "u.s")));
    }

    @ParameterizedTest
    @MethodSource("queries")
    void aQueryGivesDuckDbsRows(String query) {
        assertThat(sql.rows(query)).isNotEmpty().isEqualTo(duckDb.rows(query));
    }

    @Test
    void statementsChangeJustTheirRows() {
        sql.run("UPDATE t SET n = 0 WHERE " + PAIRS);
        sql.run("DELETE FROM t WHERE id IN (%s) AND s IS NULL", numbers(5000));

        sql.run(
                "MERGE INTO t USING (VALUES (4), (900)) AS s (k) ON id = k AND id NOT IN (%1$s) WHEN MATCHED AND k + 2 IN (%1$s) THEN UPDATE SET n = 1",
                numbers(2000));

        assertThat(sql.rows("SELECT id, n FROM t")).containsExactly("3|0", "4|1", "900|0");
    }

    @Test
    void aListBeyondTheLimitIsRefusedAtItsPlace() {
        for (String start : new String[] {"SELECT * FROM t", "DELETE FROM t"}) {
            assertThatThrownBy(() -> sql.run("%s\nWHERE id NOT IN (%s)", start, numbers(100_001)))
                    .hasMessageContainingAll("line 2, column 17", "more than 100000 values");
        }
    }

    private static String numbers(int count) {
        return repeat(count, ",", i -> Integer.toString(3 * i));
    }

    private static String repeat(int count, String separator, IntFunction<String> term) {
        return IntStream.range(0, count).mapToObj(term).collect(joining(separator));
    }
}
