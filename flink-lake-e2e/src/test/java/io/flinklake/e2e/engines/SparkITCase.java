package io.flinklake.e2e.engines;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark and we take turns on one table, and must see the same rows after each turn. */
@EnabledForJreRange(max = JRE.JAVA_21, disabledReason = "Spark 3.5 does not run on later JDKs")
class SparkITCase extends StreamCase {
    private static final String ALL = "SELECT id, v, p FROM ";
    private static final String MERGE = """
            MERGE INTO %s AS t USING (SELECT * FROM (VALUES (3, 'merged'), (4, 'gone'), (500, 'new')) AS x(id, v)) AS s ON t.id = s.id
            WHEN MATCHED AND s.v = 'gone' THEN DELETE
            WHEN MATCHED THEN UPDATE SET v = s.v
            WHEN NOT MATCHED THEN INSERT (id, v, p) VALUES (s.id, s.v, 0)""";

    @TempDir
    static Path warehouse;

    private static OtherEngine spark;
    private static int tables;
    private String table;

    @BeforeAll
    static void startSpark() throws IOException {
        Files.createDirectory(warehouse.resolve("db"));
        spark = OtherEngine.spark(warehouse);
    }

    @AfterAll
    static void stopSpark() {
        spark.close();
    }

    @BeforeEach
    void nameTable() {
        table = "db.t" + ++tables;
        path = warehouse.resolve(table.replace('.', '/'));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void sparkReadsWhatWeChange(int version) throws Exception {
        numbers(100);
        declare(
                "(id BIGINT, v STRING, p INT, PRIMARY KEY (id, p) NOT ENFORCED) PARTITIONED BY (p)",
                "format-version=" + version);
        sql.run("INSERT INTO t SELECT n, NULLIF('v' || CAST(n AS STRING), 'v9'), CAST(MOD(n, 2) AS INT) FROM numbers");
        assertThat(agreedRows()).hasSize(100);
        sql.run("DELETE FROM t WHERE id >= 90");
        sql.run(MERGE, "t");
        assertThat(agreedRows()).hasSize(90).contains("3|merged|1", "500|new|0", "9|NULL|1");

        checkpointEvery("100 ms");
        streaming.run(
                "INSERT INTO t SELECT MOD(n, 10), 'seen ' || CAST(COUNT(*) AS STRING), CAST(MOD(MOD(n, 10), 2) AS INT) FROM numbers GROUP BY MOD(n, 10)");
        List<String> upserted = agreedRows();
        assertThat(upserted).hasSize(91).contains("3|seen 10|1", "4|seen 10|0");

        PathProcedures.call(sql, "compact", path);
        assertThat(iceberg().table().currentSnapshot().operation()).isEqualTo("replace");
        assertThat(agreedRows()).isEqualTo(upserted);
        assertThat(spark.run("SELECT id FROM %s WHERE v = 'v50' AND p = 0", table))
                .containsExactly("50");
    }

    @Test
    void eachUsesTheOthersBranchesAndTags() {
        declare("(id BIGINT, v STRING, p INT)");
        sql.run("INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 0)");
        PathProcedures.callOn(sql, "create_tag", path, "ourtag");
        PathProcedures.callOn(sql, "create_branch", path, "ours");
        spark.run("ALTER TABLE %s CREATE BRANCH theirs", table);
        spark.run("INSERT INTO %s.branch_theirs VALUES (3, 'c', 0)", table);
        sql.run("DELETE FROM t /*+ OPTIONS('branch' = 'theirs') */ WHERE id = 1");
        sql.run("UPDATE t /*+ OPTIONS('branch' = 'ours') */ SET v = 'x' WHERE id = 2");
        spark.run("CALL system.fast_forward('%s', 'main', 'theirs')", table);
        spark.run("ALTER TABLE %s CREATE TAG theirtag", table);

        assertThat(agreedRows()).containsExactly("2|b|0", "3|c|0");
        assertThat(spark.run(ALL + "%s VERSION AS OF 'ours'", table)).containsExactly("1|a|0", "2|x|0");
        assertThat(spark.run(ALL + "%s VERSION AS OF 'ourtag'", table)).containsExactly("1|a|0", "2|b|0");
        assertThat(sql.rows(ALL + "t /*+ OPTIONS('scan.tag' = 'theirtag') */")).containsExactly("2|b|0", "3|c|0");
    }

    @ParameterizedTest
    @CsvSource({"2, copy-on-write", "2, merge-on-read", "3, copy-on-write", "3, merge-on-read"})
    void weReadStreamAndIndexWhatSparkChanges(int version, String mode) {
        spark.run(
                "CREATE TABLE %s (id BIGINT, v STRING, p INT) USING iceberg PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ('format-version' = '%s', 'write.delete.mode' = '%3$s', 'write.merge.mode' = '%3$s')",
                table, version, mode);
        spark.run("INSERT INTO %s SELECT id, 'v' || id, id %% 2 FROM range(100)", table);
        declare("(id BIGINT, v STRING, p INT)");
        sql.run("CREATE INDEX by_v ON t (v)");
        LiveQuery stream = stream(ALL + "t").awaitRows(agreedRows());

        spark.run("DELETE FROM %s WHERE id %% 10 = 7", table);
        spark.run(MERGE, table);
        List<String> merged = agreedRows();
        assertThat(merged).hasSize(90).contains("3|merged|1", "500|new|0");
        stream.awaitRows(merged);
        assertIndexFinds("3|merged|1", "500|new|0", "5|v5|1");

        spark.run("CALL system.rewrite_data_files(table => '%s', options => map('rewrite-all', 'true'))", table);
        spark.run("INSERT INTO %s VALUES (600, 'new', 0)", table);
        sql.run("ALTER INDEX by_v ON t REFRESH");
        stream.awaitRows(agreedRows());
        assertIndexFinds("3|merged|1", "500|new|0", "5|v5|1", "600|new|0");
        assertThat(stream.log()).as("no row that was only carried over").hasSize(100 + 10 + 4 + 1);
    }

    @Test
    void rowLineageSurvivesOurUpdateAndCompaction() {
        spark.run(
                "CREATE TABLE %s (id BIGINT, v STRING, p INT) USING iceberg TBLPROPERTIES ('format-version' = '3')",
                table);
        spark.run("INSERT INTO %s SELECT id, 'v', 0 FROM range(20)", table);
        declare("(id BIGINT, v STRING, p INT)");
        sql.run("INSERT INTO t VALUES (20, 'v', 0), (21, 'v', 0)");
        String ids = "SELECT id, _row_id FROM " + table;
        String ages = "SELECT id, _last_updated_sequence_number FROM " + table + " WHERE id IN (4, 5, 20, 21)";
        List<String> before = spark.run(ids);
        assertThat(before.stream().map(row -> row.split("\\|", -1)[1]))
                .hasSize(22)
                .doesNotHaveDuplicates()
                .doesNotContain("NULL");

        sql.run("UPDATE t SET v = 'changed' WHERE id IN (5, 21)");
        assertThat(spark.run(ids)).isEqualTo(before);
        assertThat(spark.run(ages)).containsExactly("20|2", "21|3", "4|1", "5|3");

        PathProcedures.call(sql, "compact", path);
        assertThat(iceberg().files()).hasSize(1);
        assertThat(spark.run(ids)).isEqualTo(before);
        assertThat(spark.run(ages)).containsExactly("20|2", "21|3", "4|1", "5|3");
    }

    @Test
    void sparkReadsAndChangesItsOwnFolderOnceWeImportIt(@TempDir Path folder) {
        Path files = folder.resolve("files");
        spark.run("""
                CREATE TABLE spark_catalog.default.raw USING parquet PARTITIONED BY (p) LOCATION '%s' AS
                SELECT id, 'v' || id AS v, timestamp_micros(id * 1000001) AS ts, CAST(id / 4 AS DECIMAL(20, 2)) AS d, array(id) AS l,
                  named_struct('m', map('k', id)) AS r, CAST(id AS TINYINT) AS b, CAST(NULLIF(id %% 3, 2) AS INT) AS p FROM range(30)""", files);
        PathProcedures.call(sql, "import_parquet", path, files);
        for (String filter : List.of("true", "ts > timestamp_seconds(20) AND d < 7 AND p = 1")) {
            assertThat(spark.run("SELECT * FROM %s WHERE %s", table, filter))
                    .isNotEmpty()
                    .isEqualTo(spark.run("SELECT * FROM spark_catalog.default.raw WHERE " + filter));
        }
        // Without nested columns, Spark takes its vectorized reader.
        assertThat(spark.run("SELECT ts, d, b, p FROM " + table))
                .isEqualTo(spark.run("SELECT ts, d, b, p FROM spark_catalog.default.raw"));

        declare("(id BIGINT, v STRING, p INT) PARTITIONED BY (p)");
        sql.run("DELETE FROM t WHERE id < 5");
        spark.run("DELETE FROM %s WHERE id = 27", table);
        assertThat(agreedRows()).hasSize(24).contains("5|v5|NULL");
    }

    private List<String> agreedRows() {
        List<String> rows = spark.run(ALL + table);
        assertThat(batch(ALL + "t")).isEqualTo(rows);
        return rows;
    }

    private void assertIndexFinds(String... rows) {
        String query =
                ALL + "t /*+ OPTIONS('scan.index' = 'by_v') */ WHERE v IN ('v3', 'v4', 'v5', 'v7', 'merged', 'new')";
        assertThat(sql.explain(query)).containsPattern("index=\\[?by_v");
        assertThat(batch(query)).containsExactlyInAnyOrder(rows);
    }
}
