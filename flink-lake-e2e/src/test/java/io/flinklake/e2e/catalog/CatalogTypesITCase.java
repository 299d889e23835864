package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What must work alike on each type of catalog. */
class CatalogTypesITCase extends CatalogCase {
    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void changesStreamsAndIndexes(Backend.Type type) throws Exception {
        start(type);
        sql.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, name STRING)");
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
        sql.run("CREATE INDEX ix ON t (name) INCLUDE (id)");
        Sql streaming = open(Sql.streaming());
        LiveQuery live = new LiveQuery(
                        streaming
                                .environment()
                                .executeSql(
                                        "SELECT * FROM t /*+ OPTIONS('scan.discovery-interval' = '100 ms', 'scan.consumer-id' = 'c') */"))
                .awaitRows("1|a", "2|b", "3|c");

        sql.run("MERGE INTO t USING (VALUES (1, 'x'), (2, 'y')) s (id, name) ON t.id = s.id"
                + " WHEN MATCHED AND s.id = 2 THEN DELETE WHEN MATCHED THEN UPDATE SET *");
        streaming.run("INSERT INTO t VALUES (3, 'z'), (4, 'd')");
        live.awaitRows("1|x", "3|z", "4|d");
        live.job.cancel().get();
        Eventually.holds(() ->
                assertThat(live.job.getJobStatus().get().isTerminalState()).isTrue());

        sql.run("ALTER TABLE t RENAME name TO label");
        sql.run("ALTER TABLE t MODIFY id BIGINT NOT NULL");
        sql.run("ALTER TABLE t ADD weight INT FIRST");
        assertThat(backend.rows("t")).containsExactly("NULL|1|x", "NULL|3|z", "NULL|4|d");
        String query = "SELECT id FROM t /*+ OPTIONS('scan.index' = 'ix') */ WHERE label > 'a'";
        assertThat(sql.rows(query)).containsExactly("1", "3", "4");
        assertThat(sql.rows("SELECT name, key_columns, covered_file_count > 0 FROM `t$indexes`"
                        + " UNION ALL SELECT 'snapshots', CAST(COUNT(*) AS STRING), TRUE FROM `t$snapshots`"))
                .containsExactly("ix|label|true", "snapshots|3|true");
        assertThat(List.of(
                        sql.explain(query),
                        ddl("t"),
                        streaming
                                .environment()
                                .compilePlanSql("INSERT INTO t SELECT * FROM t")
                                .asJsonString()))
                .noneMatch(text -> text.contains(Backend.SECRET));

        sql.run("DROP TABLE t");
        try (Stream<Path> files = Files.walk(folder)) {
            assertThat(files).noneMatch(file -> file.toString().endsWith(".parquet"));
        }
        assertThat(backend.objects()).noneMatch(file -> file.contains("/db/t/"));
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void namesOfTablesAndDatabases(Backend.Type type) throws Exception {
        start(type);
        sql.run("CREATE TABLE a AS SELECT 1 AS x");
        sql.run("ALTER TABLE a RENAME TO b");
        sql.run("CREATE TABLE a LIKE b");
        sql.run("INSERT INTO a SELECT x + 1 FROM b");
        assertThat(sql.rows("SHOW TABLES")).containsExactly("a", "b");
        refused("ALTER TABLE a RENAME TO b", "already exists");
        sql.run("DROP TABLE b");
        sql.run("ALTER TABLE a RENAME TO b");
        assertThat(sql.rows("SELECT * FROM b")).containsExactly("2");

        for (String name : List.of("`..`", "`../x`", "`a/b`", "`b$files`")) {
            refused("CREATE TABLE " + name + " (x INT)", "Invalid name");
        }
        refused("CREATE DATABASE `..`", "Invalid name");
        refused("CREATE DATABASE sys", "reserved");
        refused("CREATE TABLE p (x INT) WITH ('path' = '" + folder + "')", "places its tables itself");
        refused("CREATE TABLE p (x INT) WITH ('sort_by' = 'x')", "sort_by");

        sql.run("ALTER DATABASE db SET ('owner' = 'us')");
        var database = sql.environment().getCatalog("lake").orElseThrow().getDatabase("db");
        assertThat(database.getComment()).isEqualTo("ours");
        assertThat(database.getProperties()).containsEntry("owner", "us");
        sql.run("USE `default`");
        refused("DROP DATABASE db", "not empty");
        sql.run("DROP DATABASE db CASCADE");
        assertThat(sql.rows("SHOW DATABASES")).containsExactly("default");
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void definitionSurvivesARestartAndOtherEngines(Backend.Type type) throws Exception {
        start(type);
        sql.run("""
                CREATE TABLE t (id TINYINT COMMENT 'it''s', twice AS id * 2 COMMENT 'more', v VARCHAR(5), tail AS v || '`v`',
                  ts TIMESTAMP(3), f STRING METADATA FROM '_file' VIRTUAL, WATERMARK FOR ts AS SOURCE_WATERMARK(),
                  CONSTRAINT k PRIMARY KEY (id) NOT ENFORCED) COMMENT 'all'
                WITH ('waterline.lateness' = '1 h', 'partitioning' = 'bucket(4, id)', 'scan.parallelism' = '1')""");
        sql.run("ALTER TABLE t SET ('waterline.lateness' = '2 h', 'sort-by' = 'ts DESC', 'append-only' = 'true',"
                + " 'write.parquet.compression-codec' = 'gzip', 'partitioning' = 'day(ts)')");
        sql.run("ALTER TABLE t RESET ('scan.parallelism')");
        sql = open(Sql.batch());
        assertThat(ddl("t"))
                .contains(
                        "`id` TINYINT NOT NULL COMMENT 'it''s'",
                        "`twice` AS `id` * 2 COMMENT 'more'",
                        "VARCHAR(5)",
                        "`ts` TIMESTAMP(3)",
                        "METADATA FROM '_file' VIRTUAL",
                        "WATERMARK FOR `ts`",
                        "CONSTRAINT `k`",
                        "COMMENT 'all'",
                        "'waterline.lateness' = '2 h'",
                        "'sort-by' = 'ts DESC'",
                        "'partitioning' = 'day(ts)'")
                .doesNotContain("scan.parallelism");
        assertThat(backend.table("t").properties())
                .containsEntry("lake.waterline.lateness-ms", "7200000")
                .containsEntry("lake.append-only", "true")
                .containsEntry("write.parquet.compression-codec", "gzip");

        backend.table("t")
                .updateSchema()
                .renameColumn("ts", "at")
                .renameColumn("id", "n")
                .deleteColumn("v")
                .commit();
        assertThat(ddl("t"))
                .contains("`twice` AS `n` * 2", "WATERMARK FOR `at`", "day(at)")
                .doesNotContain("`tail`");
        sql.run("ALTER TABLE t RESET ('waterline.lateness', 'append-only')");
        assertThat(backend.table("t").properties()).doesNotContainKeys("lake.waterline.field-id", "lake.append-only");
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void proceduresFindTablesByNameAndDropSparesAdoptedFiles(Backend.Type type, @TempDir Path elsewhere)
            throws Exception {
        start(type);
        Path adopted = elsewhere.resolve("adopted.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT 7 AS id, 'g' AS name) TO '%s'", adopted);
        }
        sql.run("CREATE TABLE t (id INT, name STRING)");
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        String table = "'" + sql.environment().getCurrentDatabase() + ".t'";
        assertThat(sql.rows("CALL sys.import_parquet(%s, '%s')", table, adopted).get(0))
                .startsWith("1|1|");
        assertThat(sql.rows(
                        "CALL sys.merge_into(%s, '(SELECT 2 AS id)', 't.id = s.id', 'WHEN MATCHED THEN DELETE')",
                        table))
                .containsExactly("0|0|1");
        assertThat(sql.rows("CALL sys.compact(%s, 'id < 5')", table)).containsExactly("1|1|1|0");
        assertThat(sql.rows("CALL sys.expire_snapshots(%s, '0 s')", table).get(0))
                .startsWith("3|");
        sql.run("CALL sys.remove_orphan_files(%s, '0 s')", table);
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1|a", "7|g");

        sql.run("DROP TABLE t");
        assertThat(adopted).exists();
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void anImportCreatesItsTableUnlessItIsRefused(Backend.Type type, @TempDir Path files) throws Exception {
        start(type);
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (SELECT 7 AS id, 'x' AS p) TO '%s' (FORMAT parquet, PARTITION_BY (p))", files.resolve("a"));
            duckDb.run("COPY (SELECT 7 AS id) TO '%s' (FIELD_IDS {id: 9})", files.resolve("b.parquet"));
        }

        assertThat(sql.rows("CALL sys.import_parquet('db.a', '%s')", files.resolve("a"))
                        .get(0))
                .startsWith("1|1|");
        refused("CALL sys.import_parquet('db.b', '" + files.resolve("b.parquet") + "')", "field id 9");

        assertThat(sql.rows("SHOW TABLES")).containsExactly("a");
        assertThat(sql.rows("SELECT id, p FROM a")).containsExactly("7|x");
        assertThat(ddl("a")).contains("PARTITIONED BY (`p`)");
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void racingAlterationsAllApply(Backend.Type type) throws Exception {
        start(type);
        sql.run("CREATE TABLE t (id INT)");
        List<CompletableFuture<Sql>> writers = Stream.of("a", "b", "c")
                .map(name -> Meanwhile.call(() -> {
                    Sql session = open(Sql.batch());
                    for (int i = 0; i < 4; i++) {
                        session.run("ALTER TABLE t ADD %s%s INT", name, i);
                    }
                    return session;
                }))
                .toList();
        writers.forEach(CompletableFuture::join);

        assertThat(backend.table("t").schema().columns()).hasSize(13);
    }
}
