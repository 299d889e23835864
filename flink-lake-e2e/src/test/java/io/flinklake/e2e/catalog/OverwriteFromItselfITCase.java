package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.MidJob;
import io.flinklake.e2e.Sql;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Others commit while an INSERT OVERWRITE runs whose query reads its own table. */
class OverwriteFromItselfITCase extends CatalogCase {
    private static final String PLAIN = "(id INT, p INT)";
    private static final String PARTITIONED = PLAIN + " PARTITIONED BY (p)";
    private static final String KEYED = "(id INT PRIMARY KEY NOT ENFORCED, p INT)";
    private static final String SHIFT = "INSERT OVERWRITE t SELECT mid_job(id) + 10, p FROM t";
    private static final String APPEND = "INSERT INTO t VALUES (3, 1), (4, 2)";
    private static final String COMPACT = "CALL sys.compact('db.t')";

    @Test
    void appendedRowsStayAlsoIfTheyAreChanged() throws Exception {
        overwrite(PLAIN, SHIFT, APPEND, "UPDATE t SET p = 9 WHERE id = 3");
        assertThat(backend.rows("t")).containsExactly("11|1", "12|2", "3|9", "4|2");
    }

    @ParameterizedTest
    @ValueSource(strings = {PARTITIONED, KEYED})
    void appendedRowsStayThroughACompactionWithOlderOnes(String definition) throws Exception {
        overwrite(definition, SHIFT, APPEND, COMPACT, "INSERT INTO t VALUES (5, 1)");
        assertThat(backend.table("t").snapshots())
                .anyMatch(snapshot -> snapshot.operation().equals("replace"));
        sql.run("CALL sys.expire_snapshots('db.t', '0 s')");
        assertThat(backend.rows("t")).containsExactly("11|1", "12|2", "3|1", "4|2", "5|1");
    }

    @Test
    void aChangeToAnotherPartitionStays() throws Exception {
        overwrite(
                PARTITIONED,
                "INSERT OVERWRITE t PARTITION (p = 1) SELECT mid_job(id) + 10 FROM by_path",
                APPEND,
                "DELETE FROM t WHERE id = 2");
        assertThat(backend.rows("t")).containsExactly("11|1", "12|1", "3|1", "4|2");
    }

    @Test
    void aLookupJoinReadsTheTableToo() throws Exception {
        overwrite(
                PLAIN,
                "INSERT OVERWRITE t SELECT mid_job(d.id) + 10, d.p FROM (SELECT k, PROCTIME() AS pt FROM (VALUES (1), (7)) v (k)) s"
                        + " JOIN t FOR SYSTEM_TIME AS OF s.pt AS d ON d.id = s.k",
                APPEND);
        assertThat(backend.rows("t")).containsExactly("11|1", "3|1", "4|2");
    }

    @Test
    void anOverwriteThatDoesNotReadTheTableReplacesAllThatItFinds() throws Exception {
        overwrite(PLAIN, "INSERT OVERWRITE t SELECT mid_job(7), 7", APPEND);
        assertThat(backend.rows("t")).containsExactly("7|7");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT INTO t VALUES (1, 5)   | false | 11:1 12:2 1:5
            INSERT INTO t VALUES (11, 5)  | false | 11:5 12:2
            INSERT INTO t VALUES (11, 5)  | true  | 11:5 12:2""")
    void anUpsertCountsAsAfterTheOverwrite(String theirs, boolean compacts, String rows) throws Exception {
        overwrite(KEYED, SHIFT, compacts ? new String[] {theirs, COMPACT} : new String[] {theirs});

        assertThat(String.join(" ", backend.rows("t")).replace('|', ':')).isEqualTo(rows);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DELETE FROM t WHERE id = 1              | false | 2:2
            INSERT OVERWRITE t VALUES (5, 5)        | false | 5:5
            INSERT INTO t SELECT 11, MAX(p) FROM t  | false | 11:2 1:1 2:2
            INSERT INTO t SELECT 11, MAX(p) FROM t  | true  | 11:2 1:1 2:2""")
    void aChangeThatWouldBeUndoneIsAConflict(String theirs, boolean compacts, String rows) throws Exception {
        assertThatThrownBy(() ->
                        overwrite(KEYED, SHIFT, compacts ? new String[] {theirs, COMPACT} : new String[] {theirs}))
                .hasStackTraceContaining("conflicts with a concurrent commit");

        assertThat(String.join(" ", backend.rows("t")).replace('|', ':')).isEqualTo(rows);
    }

    private void overwrite(String definition, String statement, String... meanwhile) throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t " + definition);
        sql.run("INSERT INTO t VALUES (1, 1), (2, 2)");
        sql.run(
                "CREATE TEMPORARY TABLE by_path (id INT) WITH ('connector' = 'lake', 'path' = '%s')",
                Files.createSymbolicLink(folder.resolve("link"), folder.resolve("warehouse/db/t")));
        MidJob.run(sql, statement, () -> List.of(meanwhile).forEach(open(Sql.batch())::run));
    }
}
