package io.flinklake.e2e.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexStatementsITCase extends IndexCase {
    @Test
    void anIndexIsListedUsedAndDroppedWithoutASnapshot() throws IOException {
        fill();
        long snapshot = snapshotId();

        sql.run("create index `it's ünusual` on t (a asc, b desc) include (s);");
        streaming.run("CREATE INDEX IF NOT EXISTS `it's ünusual` ON t (b)");

        Row listed = sql.environment()
                .executeSql("SHOW INDEXES FROM default_catalog.default_database.t")
                .collect()
                .next();
        assertThat(Row.project(listed, new int[] {0, 1, 2})).isEqualTo(Row.of("it's ünusual", "a, b DESC", "s"));
        assertThat(listed.getField(6))
                .isEqualTo(Files.size(indexFiles(".parquet").get(0)));
        assertThat(sql.explain("SELECT s FROM t WHERE a = 7")).contains("index=it's ünusual");
        assertRight("SELECT s FROM t WHERE a = 7");

        sql.run("DROP INDEX `it's ünusual` ON t");
        sql.run("DROP INDEX IF EXISTS `it's ünusual` ON t");
        assertThat(coverage()).isEmpty();
        assertThat(indexFiles("")).isEmpty();
        assertThat(snapshotId()).isEqualTo(snapshot);
    }

    @Test
    void ourWritesIndexTheirFilesAndARefreshCoversTheRestAndMerges() throws Exception {
        numbers(10);
        declare("(" + COLUMNS + ")");
        sql.set("parallelism.default", "1");
        streaming.run("CREATE INDEX ix ON t (a)");
        assertThat(coverage()).containsExactly("ix|0|0|0");

        sql.run("INSERT INTO t SELECT %s FROM numbers", ROW);
        sql.run("UPDATE t SET a = 1 WHERE id = 3");
        streaming.run("INSERT INTO t VALUES (20, 1, 1, 'streamed')");
        assertThat(coverage()).containsExactly("ix|3|3|3");
        iceberg().append(List.of(iceberg().row(21L, 1L, 1, "foreign")));
        assertThat(coverage()).containsExactly("ix|3|3|4");
        String query = "SELECT id FROM t /*+ OPTIONS('scan.index' = 'ix') */ WHERE a = 1";
        assertThat(batch(query)).containsExactly("20", "21", "3");

        sql.run("ALTER INDEX ix ON t REFRESH");

        assertThat(coverage()).containsExactly("ix|1|4|4");
        assertThat(batch(query)).containsExactly("20", "21", "3");
        List<Path> segments = indexFiles("");
        sql.run("ALTER INDEX ix ON t REFRESH");
        assertThat(indexFiles("")).hasSize(2).isEqualTo(segments);
    }

    @Test
    void aRunningSinkIndexesForAnIndexThatIsCreatedUnderIt() {
        declare("(id BIGINT)");
        declareOther("log", "(id BIGINT)", "append-only=true");
        sql.run("INSERT INTO log VALUES (1)");
        checkpointEvery("100 ms");
        JobClient job = job("INSERT INTO t SELECT * FROM log");
        awaitTable(job, path, List.of("1"));

        sql.run("CREATE INDEX ix ON t (id)");
        sql.run("INSERT INTO log VALUES (2)");

        awaitTable(job, path, List.of("1", "2"));
        assertThat(coverage()).containsExactly("ix|2|2|2");
    }

    @Test
    void aLargeBuildRunsInParallelAndItsScanIsSliced() {
        numbers(2_400_000);
        declare("(id BIGINT, a BIGINT)", "write.target-file-size-bytes=1000000");
        sql.run("INSERT INTO t SELECT n, NULLIF(MOD(n * 7919, 50021), 3) FROM numbers");

        sql.run("CREATE INDEX ix ON t (a DESC) INCLUDE (id)");

        assertThat(coverage()).singleElement().asString().startsWith("ix|2|");
        String query = "SELECT COUNT(*), COUNT(a), MIN(a), MAX(id) FROM t%s WHERE a > 9 OR a IS NULL";
        assertThat(batch(query.formatted(" /*+ OPTIONS('scan.index' = 'ix') */")))
                .isEqualTo(reference(query.formatted("")));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "CREATE INDEX bad ON t (nope) | stores no column 'nope'",
                "CREATE INDEX bad ON t (id) INCLUDE (twice) | stores no column 'twice'",
                "CREATE INDEX bad ON t (tags) | column 'tags' is of type list<int>, which has no order",
                "CREATE INDEX bad ON t (id) INCLUDE (ID) | column 'ID' is named twice",
                "CREATE INDEX ix ON t (v) | already has one of that name",
                "CREATE INDEX `none` ON t (v) | Invalid index name 'none'",
                "CREATE INDEX bad ON t () | expected a column's name, but found )",
                "CREATE INDEX bad ON nowhere (id) | Cannot find a table 'nowhere'",
                "CREATE INDEX bad ON numbers (n) | plain Parquet is read-only",
                "DROP INDEX bad ON t | has none of that name. It has [ix]",
                "ALTER INDEX bad ON t REFRESH | Cannot refresh index 'bad'",
                "ALTER INDEX ix ON t REBUILD | expected REFRESH",
                "SELECT * FROM t /*+ OPTIONS('scan.index' = 'bad') */ | has no index 'bad'",
                "SELECT * FROM t /*+ OPTIONS('scan.index' = 'ix') */ WHERE v = 1 | index 'ix' cannot serve this query",
                "SELECT * FROM numbers /*+ OPTIONS('scan.index' = 'ix') */ | plain Parquet has no index 'ix'"
            })
    void badInputIsRefusedByName(String statement, String message) {
        numbers(1);
        declare("(id BIGINT, v INT, tags ARRAY<INT>, twice AS id * 2)");
        sql.run("CREATE INDEX ix ON t (id)");

        assertThatThrownBy(() -> sql.run(statement)).hasStackTraceContaining(message);
        assertThat(coverage()).containsExactly("ix|0|0|0");
    }

    @Test
    void aFailedBuildLeavesNoIndex() throws IOException {
        fill();
        Files.writeString(
                Path.of(iceberg().files().get(0).file().location().replaceFirst("^file:", "")), "not Parquet");

        assertThatThrownBy(() -> sql.run("CREATE INDEX ix ON t (a)"))
                .hasStackTraceContaining("Cannot build index 'ix'");

        assertThat(coverage()).isEmpty();
        assertThat(indexFiles("")).isEmpty();
    }

    @Test
    void adviceSaysWhyAnIndexIsPassedOver() {
        fill();
        sql.run("CREATE INDEX on_a ON t (a)");
        sql.run("CREATE INDEX on_b ON t (b)");

        for (Sql session : List.of(sql, streaming)) {
            assertThat(session.rows("EXPLAIN PLAN_ADVICE SELECT * FROM t WHERE a > 5")
                            .get(0))
                    .containsPattern("Index on_a is not used: it would read about .* lacks the columns \\[id, b, s]")
                    .contains(
                            "Index on_b is not used: no condition that the source applies narrows its first column, 'b'");
        }
    }
}
