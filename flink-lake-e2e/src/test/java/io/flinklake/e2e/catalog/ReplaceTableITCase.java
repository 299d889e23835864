package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.MidJob;
import io.flinklake.e2e.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** REPLACE TABLE and CREATE TABLE AS store their table with the commit of their rows, or not at all. */
class ReplaceTableITCase extends CatalogCase {
    private static final String FAILING = " AS SELECT CAST(x AS INT) AS id FROM (VALUES ('1'), ('x')) AS v (x)";

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void eachIsOneCommitOrNothing(Backend.Type type) throws Exception {
        start(type);
        refused("CREATE TABLE t" + FAILING, "For input string");
        assertThat(sql.rows("SHOW TABLES")).isEmpty();
        sql.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, 7 AS p");
        Table old = backend.table("t");
        long first = old.currentSnapshot().snapshotId();

        refused("REPLACE TABLE t" + FAILING, "For input string");
        assertThat(backend.rows("t")).containsExactly("1|7");

        sql.run("REPLACE TABLE t PARTITIONED BY (p) AS SELECT CAST('x' AS STRING) AS p, 2 AS id");
        assertThat(backend.rows("t")).containsExactly("x|2");
        assertThat(backend.table("t").uuid()).isEqualTo(old.uuid());
        assertThat(backend.table("t").history()).hasSize(2);
        assertThat(sql.rows("SELECT * FROM t WHERE p = 'x'")).containsExactly("x|2");
        assertThat(sql.rows(
                        "SELECT * FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '%s' WHERE p = 7",
                        Instant.ofEpochMilli(old.snapshot(first).timestampMillis())
                                .atZone(sql.environment().getConfig().getLocalTimeZone())
                                .format(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS"))))
                .containsExactly("1|7");
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void aNameThatIsTakenMeanwhileRefusesTheCreation(Backend.Type type) throws Exception {
        start(type);
        assertThatThrownBy(() -> MidJob.run(
                        sql,
                        "CREATE TABLE t AS SELECT mid_job(1) AS id",
                        () -> open(Sql.batch()).run("CREATE TABLE t (id INT)")))
                .hasStackTraceContaining("already exists");
        assertThat(backend.rows("t")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT INTO t SELECT mid_job(5)            | REPLACE TABLE t AS SELECT 'a' AS name | a
            REPLACE TABLE t AS SELECT mid_job(5) AS n  | ALTER TABLE t ADD c INT               | 1:NULL""")
    void workForAnotherDefinitionIsRefused(String ours, String theirs, String rows) throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t AS SELECT 1 AS id");
        assertThatThrownBy(() -> MidJob.run(sql, ours, () -> open(Sql.batch()).run(theirs)))
                .hasStackTraceContaining("deleted or replaced");
        assertThat(backend.rows("t")).containsExactly(rows.replace(':', '|'));
    }

    @Test
    void aStreamingSessionAndAStatementSetDoTheSame() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql = open(Sql.streaming());
        refused("CREATE TABLE t" + FAILING, "For input string");
        assertThatThrownBy(() -> sql.environment()
                        .createStatementSet()
                        .addInsertSql("CREATE TABLE a AS SELECT 1 AS id")
                        .addInsertSql("CREATE TABLE b WITH ('sortby' = 'id') AS SELECT 1 AS id")
                        .execute())
                .hasStackTraceContaining("sortby");
        assertThat(sql.rows("SHOW TABLES")).isEmpty();

        sql.run("CREATE TABLE t AS SELECT 1 AS id");
        refused("REPLACE TABLE t" + FAILING, "For input string");
        assertThat(backend.rows("t")).containsExactly("1");
        sql.run("REPLACE TABLE t AS SELECT 2 AS id");
        assertThat(backend.rows("t")).containsExactly("2");

        String counts =
                " TABLE u (PRIMARY KEY (k) NOT ENFORCED) AS SELECT k, COUNT(*) AS n FROM (VALUES (1), (1)) v (k) GROUP BY k";
        sql.run("CREATE" + counts);
        refused("REPLACE" + counts, "a replacement is one commit");
        assertThat(backend.rows("u")).containsExactly("1|2");
    }

    @Test
    void importedFilesKeepTheirNames() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CALL sys.import_parquet('db.t', '%s')", parquet("old", "1 AS a, 2 AS b"));
        long imported = backend.table("t").currentSnapshot().snapshotId();

        refused("REPLACE TABLE t AS SELECT 'x' AS a", "imported files");
        sql.run("REPLACE TABLE t (a INT, c INT) AS SELECT 3 AS a, 4 AS c");
        sql.run("CALL sys.import_parquet('db.t', '%s')", parquet("new", "5 AS a, 6 AS c"));

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("3|4", "5|6");
        sql.run(
                "CREATE TEMPORARY TABLE past (a INT, b INT) WITH ('connector' = 'lake', 'path' = '%s', 'scan.snapshot-id' = '%s')",
                folder.resolve("warehouse/db/t"), imported);
        assertThat(sql.rows("SELECT * FROM past")).containsExactly("1|2");
    }

    private Path parquet(String name, String columns) throws Exception {
        Path source = Files.createDirectories(folder.resolve(name));
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT %s) TO '%s'", columns, source.resolve(name + ".parquet"));
        }
        return source;
    }
}
