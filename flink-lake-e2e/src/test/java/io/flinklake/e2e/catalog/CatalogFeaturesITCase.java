package io.flinklake.e2e.catalog;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** What does not depend on the type of catalog. */
class CatalogFeaturesITCase extends CatalogCase {
    @Test
    void timeTravel() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t AS SELECT 1 AS x");
        Snapshot first = backend.table("t").currentSnapshot();
        backend.table("t")
                .manageSnapshots()
                .createTag("first", first.snapshotId())
                .commit();
        // Flink reads the clause to the second.
        Instant then = Instant.ofEpochSecond(first.timestampMillis() / 1000 + 1);
        Thread.sleep(Math.max(0, then.toEpochMilli() + 1 - System.currentTimeMillis()));
        sql.run("INSERT INTO t VALUES (2)");
        String asOf = "t FOR SYSTEM_TIME AS OF TIMESTAMP '"
                + then.toString().replace('T', ' ').replace("Z", "'");

        assertThat(sql.rows(
                        "SELECT 'now', x FROM t UNION ALL SELECT 'time', x FROM %s"
                                + " UNION ALL SELECT 'tag', x FROM t /*+ OPTIONS('scan.tag' = 'first') */"
                                + " UNION ALL SELECT 'id', x FROM t /*+ OPTIONS('scan.snapshot-id' = '%s') */",
                        asOf, first.snapshotId()))
                .containsExactly("id|1", "now|1", "now|2", "tag|1", "time|1");
        assertThat(sql.rows("SELECT x FROM t WHERE x NOT IN (SELECT x FROM %s)", asOf))
                .containsExactly("2");
        sql.run("ALTER TABLE t RENAME x TO y");
        assertThat(sql.rows("SELECT x FROM %s", asOf)).containsExactly("1");
        refused("SELECT * FROM t /*+ OPTIONS('scan.tag' = 'other') */", "no such tag");
    }

    @Test
    void transformsPruneAndShowInSystemTables() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run(
                "CREATE TABLE t (ts TIMESTAMP(3), s STRING) WITH ('partitioning' = 'day(ts), truncate(1, s)', 'write.metadata.metrics.default' = 'none')");
        sql.run(
                "INSERT INTO t VALUES (TIMESTAMP '2024-01-01 10:00:00', 'ab'), (TIMESTAMP '2024-01-02 10:00:00', 'cd')");
        TableResult result =
                sql.environment().executeSql("SELECT s FROM t WHERE ts >= TIMESTAMP '2024-01-02 00:00:00'");
        assertThat(CollectionUtil.iteratorToList(result.collect())).hasSize(1);
        assertThat(LakeCluster.scanCounts(
                        result.getJobClient().orElseThrow().getJobID().toString()))
                .containsEntry("filesSkipped", 1L);
        assertThat(sql.rows("SELECT p.`partition`.ts_day, p.`partition`.s_trunc, record_count FROM `t$partitions` p"))
                .containsExactly("2024-01-01|a|1", "2024-01-02|c|1");
        assertThat(sql.rows("SELECT * FROM `t$files`")).hasSize(2);
        refused("DROP TABLE `t$files`", "system table");
        refused("CREATE TABLE u (s STRING) WITH ('partitioning' = 'day(s)')", "of a type that day takes");

        sql.run(
                "CREATE TEMPORARY TABLE p (x INT) WITH ('connector' = 'lake', 'path' = '%s/warehouse/db/p', 'partitioning' = 'bucket(2, x)')",
                folder);
        sql.run("INSERT INTO p VALUES (1)");
        refused(
                "INSERT INTO p /*+ OPTIONS('partitioning' = 'bucket(3, x)') */ VALUES (1)",
                "stored table has [bucket(2, x)]");
        sql.run("DROP TEMPORARY TABLE p");
        assertThat(backend.rows("p")).containsExactly("1");
    }

    @Test
    void tablesOfOtherEngines() throws Exception {
        start(Backend.Type.JDBC);
        create("micros", Types.TimestampType.withoutZone(), Map.of());
        create("odd", Types.VariantType.get(), Map.of());
        create("locked", Types.IntegerType.get(), Map.of("encryption.key-id", "k"));
        sql.run("ALTER TABLE micros MODIFY c TIMESTAMP(3)");
        sql.run("ALTER TABLE micros ADD WATERMARK FOR c AS c - INTERVAL '1' SECOND");
        assertThat(ddl("micros")).contains("WATERMARK FOR `c`");
        assertThat(backend.table("micros").schemas()).hasSize(1);

        assertThat(sql.rows("SHOW TABLES")).hasSize(3);
        refused("SELECT * FROM odd", "stored as variant");
        refused("SELECT * FROM locked", "encryption is not supported");
        sql.run("DROP TABLE odd");
    }

    @Test
    void changesThatStoredRowsMightNotFitAreRefused() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t (i INT, v VARCHAR(5), r ROW<a INT>, gone INT)");
        refused("ALTER TABLE t MODIFY i TINYINT", "cannot become");
        refused("ALTER TABLE t MODIFY i STRING", "cannot become");
        refused("ALTER TABLE t MODIFY v VARCHAR(2)", "cannot become");
        refused("ALTER TABLE t MODIFY i INT NOT NULL", "may hold NULL");
        refused("ALTER TABLE t ADD n INT NOT NULL", "have no value");

        refused("ALTER TABLE t SET ('catalog-table' = 'other')", "the catalog sets it");
        sql.run("ALTER TABLE t MODIFY (v VARCHAR(9) COMMENT 'wider' FIRST, r ROW<a BIGINT, b STRING>)");
        sql.run("ALTER TABLE t DROP gone");
        assertThat(backend.table("t").schema().asStruct().toString())
                .isEqualTo(
                        "struct<2: v: optional string (wider), 1: i: optional int, 3: r: optional struct<5: a: optional long, 6: b: optional string>>");
    }

    @Test
    void optionsAloneAndCatalogImplReachATable() throws Exception {
        start(Backend.Type.JDBC);
        sql.run("CREATE TABLE t AS SELECT 1 AS x");
        Map<String, String> options = new HashMap<>(backend.options);
        options.remove("catalog-type");
        for (String impl :
                List.of("org.apache.iceberg.jdbc.JdbcCatalog", "org.apache.iceberg.inmemory.InMemoryCatalog")) {
            options.put("catalog-impl", impl);
            Sql other = Sql.batch();
            other.run("CREATE CATALOG lake WITH ('type' = 'lake', %s)", Backend.sql(options));
            assertThat(other.rows("SHOW DATABASES IN lake")).hasSize(impl.contains("jdbc") ? 2 : 1);
        }
        Sql alone = Sql.batch().set("lake.secret.lake.uri", backend.options.get("uri"));
        alone.run(
                "CREATE TABLE t (x INT) WITH ('connector' = 'lake', 'catalog-type' = 'jdbc', 'warehouse' = '%s',"
                        + " 'catalog-database' = 'db', 'catalog-table' = 't')",
                backend.options.get("warehouse"));
        alone.run("INSERT INTO t VALUES (2)");
        assertThat(backend.rows("t")).containsExactly("1", "2");
    }

    @Test
    void aCatalogImplThatIsNoCatalogIsRefused() throws Exception {
        start(Backend.Type.FILESYSTEM);
        Map.of("no.Such", "cannot be loaded", "java.util.ArrayList", "implements Iceberg's Catalog")
                .forEach((impl, phrase) -> {
                    sql.run("DROP CATALOG IF EXISTS bad");
                    sql.run("CREATE CATALOG bad WITH ('type' = 'lake', 'catalog-impl' = '%s')", impl);
                    refused("SHOW DATABASES IN bad", phrase);
                });
    }

    @Test
    void dropSparesATableInsideTheFolder() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t (x INT)");
        sql.run(
                "CREATE TEMPORARY TABLE inside (x INT) WITH ('connector' = 'lake', 'path' = '%s/warehouse/db/t/inside')",
                folder);
        sql.run("INSERT INTO inside VALUES (1)");

        refused("DROP TABLE t", "also holds the table");
        assertThat(sql.rows("SELECT * FROM inside")).containsExactly("1");
    }

    @Test
    void ioImplCanChooseFlinksFileSystems() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run(
                "CREATE CATALOG io WITH ('type' = 'lake', 'catalog-type' = 'jdbc', 'uri' = 'jdbc:sqlite:%s', 'warehouse' = '%s', 'io-impl' = 'io.flinklake.store.FlinkFileIO')",
                folder.resolve("io.db"), folder.resolve("io"));
        sql.run("CREATE TABLE io.`default`.t AS SELECT 1 AS x");
        assertThat(sql.rows("SELECT * FROM io.`default`.t")).containsExactly("1");
    }

    @Test
    void errorsTellNoSecret() throws Exception {
        start(Backend.Type.FILESYSTEM);
        for (String uri : List.of("jdbc:sqlite:" + folder + "/absent/db?password=", "jdbc:unknown:db;password=")) {
            Throwable failure = catchThrowable(() -> {
                sql.run("DROP CATALOG IF EXISTS bad");
                sql.run(
                        "CREATE CATALOG bad WITH ('type' = 'lake', 'catalog-type' = 'jdbc', 'warehouse' = '%s', 'uri' = '%s%s')",
                        folder, uri, Backend.SECRET);
                sql.run("SHOW DATABASES IN bad");
            });
            assertThat(ExceptionUtils.stringifyException(failure))
                    .contains("jdbc:", "***")
                    .doesNotContain(Backend.SECRET);
        }
        Throwable invalid = catchThrowable(() -> {
            sql.run(
                    "CREATE CATALOG worse WITH ('type' = 'lake', 'catalog-type' = 'rest', 'credential' = '%s')",
                    Backend.SECRET);
            sql.run("SHOW DATABASES IN worse");
        });
        assertThat(ExceptionUtils.stringifyException(invalid))
                .contains("needs 'uri'")
                .doesNotContain(Backend.SECRET);
    }

    @Test
    void aProcedureFindsATableByAQuotedNameOrItsPath() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE `a.b` (x INT PRIMARY KEY NOT ENFORCED)");
        String merge = "CALL sys.merge_into('%s', '(SELECT %s AS x)', 't.x = s.x', 'WHEN NOT MATCHED THEN INSERT *')";

        sql.run(merge, "lake.db.`a.b`", 1);
        sql.run(merge, folder + "/warehouse/db/a.b", 2);

        assertThat(sql.rows("SELECT x FROM `a.b`")).containsExactly("1", "2");
    }

    private void create(String name, org.apache.iceberg.types.Type type, Map<String, String> properties) {
        Map<String, String> all = new HashMap<>(properties);
        all.put("format-version", "3");
        backend.iceberg.createTable(
                TableIdentifier.of("db", name), new Schema(optional(1, "c", type)), PartitionSpec.unpartitioned(), all);
    }
}
