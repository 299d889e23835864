package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The properties of tables, which SQL can set and see, and those of catalogs, which it must not show. */
class PropertiesITCase extends CatalogCase {
    @Test
    void icebergsAndAUsersOwnAreStoredAndShown() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t (id INT) WITH ('owner' = 'billing', 'history.expire.min-snapshots-to-keep' = '7')");
        sql.run("ALTER TABLE t SET ('gc.enabled' = 'false', 'team.cost center' = 'it''s 7')");
        sql.run("INSERT INTO t VALUES (1)");
        sql.run("CREATE TABLE u LIKE t");
        sql.run("ALTER TABLE t RESET ('owner')");

        assertThat(backend.table("u").properties())
                .containsEntry("owner", "billing")
                .containsEntry("gc.enabled", "false")
                .containsEntry("team.cost center", "it's 7");
        assertThat(ddl("t"))
                .contains("'history.expire.min-snapshots-to-keep' = '7'", "team.cost center")
                .doesNotContain("owner");
        refused("CALL sys.expire_snapshots('db.t')", "'gc.enabled' is false");
        refused("ALTER TABLE t SET ('gc.enabled' = 'no')", "true or false");
        // Nothing would store a hint.
        refused("SELECT * FROM t /*+ OPTIONS('versionAsOf' = '1') */", "versionAsOf");
        for (String nearMiss : List.of(
                "sortby",
                "Sort_By",
                "partitoning",
                "gc.enable",
                "history.expire.max-age",
                "scan.indx",
                "formatversion")) {
            refused("ALTER TABLE t SET ('" + nearMiss + "' = '1')", nearMiss);
        }
    }

    @Test
    void aColumnsPropertiesFollowItUnderAnyName() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run(
                "CREATE TABLE t (id INT, r ROW<card INT>, `e-mail` STRING) WITH ('write.metadata.metrics.column.e-mail' = 'none', 'write.metadata.metrics.column.r.card' = 'none')");
        sql.run("ALTER TABLE t RENAME r TO `a b`");
        sql.run("INSERT INTO t SELECT 1, ROW(2), 'x'");
        assertThat(IcebergTable.of(backend.table("t")).files().get(0).file().lowerBounds())
                .containsOnlyKeys(1);
    }

    @Test
    void aCodecThatWeLackTakesWritesAndLz4HasIcebergsName() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t (id INT) WITH ('write.parquet.compression-codec' = 'lz4')");
        assertThat(backend.table("t").properties()).containsEntry("write.parquet.compression-codec", "lz4");
        backend.table("t")
                .updateProperties()
                .set("write.parquet.compression-codec", "brotli")
                .commit();
        sql.run("INSERT INTO t VALUES (1)");
        assertThat(backend.rows("t")).containsExactly("1");
    }

    @Test
    void catalogsThatDifferOnlyInASecretKeepTheirTablesApart() throws Exception {
        start(Backend.Type.FILESYSTEM);
        for (String name : List.of("prod", "test")) {
            sql.set("lake.secret." + name + ".uri", "jdbc:sqlite:" + folder.resolve("hidden-" + name + ".db"));
            sql.run(
                    "CREATE CATALOG %s WITH ('type' = 'lake', 'catalog-type' = 'jdbc', 'catalog-name' = 'main', 'warehouse' = '%s', 'anything' = 'hidden')",
                    name, folder.resolve("w"));
            sql.run("CREATE TABLE %s.`default`.t AS SELECT '%s' AS who", name, name);
        }
        sql.run("CREATE TEMPORARY TABLE alike LIKE prod.`default`.t");
        sql.run("UPDATE prod.`default`.t SET who = UPPER(who)");

        assertThat(
                        sql.rows(
                                "SELECT * FROM prod.`default`.t UNION ALL SELECT * FROM test.`default`.t UNION ALL SELECT * FROM alike"))
                .containsExactly("PROD", "PROD", "test");
        assertThat(ddl("prod.`default`.t")).doesNotContain("hidden");
    }

    @Test
    void aPropertyThatLooksLikeAConnectionStringIsStoredButNotShown() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run(
                "CREATE TABLE t (id INT) WITH ('source.url' = 'jdbc:postgresql://me:hidden@db', 'jaas' = 'Login password=hidden', 'owner' = 'billing')");

        assertThat(ddl("t")).contains("billing").doesNotContain("hidden");
        assertThat(backend.table("t").properties()).containsKeys("source.url", "jaas");
    }
}
