package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Sql;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Views, functions and other connectors' tables in every type of catalog. */
class DefinitionsITCase extends CatalogCase {
    public static final class Twice extends ScalarFunction {
        public Integer eval(Integer value) {
            return 2 * value;
        }
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void aViewOutlivesItsSessionAndTheCatalogsName(Backend.Type type) throws Exception {
        start(type);
        sql.run("CREATE TABLE t (id INT, v STRING)");
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        sql.run(
                "CREATE VIEW draft (n, note) COMMENT 'odd ones' AS SELECT id, '`lake`.`db`.x' || v FROM t WHERE MOD(id, 2) = 1");
        sql.run("ALTER VIEW draft RENAME TO odd");
        sql.run("CREATE VIEW nested AS SELECT 0 AS n");
        sql.run("ALTER VIEW nested AS SELECT lake.n + 10 AS n FROM odd AS lake");
        refused("ALTER VIEW odd AS SELECT n, 'x' AS note FROM nested", "it would read itself");
        refused(
                "SELECT * FROM odd FOR SYSTEM_TIME AS OF TIMESTAMP '2999-01-01 00:00:00'",
                "no time travel for a catalog's views");
        sql.run("CREATE TEMPORARY VIEW past AS SELECT n FROM odd");
        assertThat(sql.rows("SELECT * FROM past FOR SYSTEM_TIME AS OF TIMESTAMP '2999-01-01 00:00:00'"))
                .containsExactly("1");
        sql.run("DROP TEMPORARY VIEW past");
        sql.run("ALTER VIEW odd RENAME TO away");
        refused("ALTER VIEW nested RENAME TO odd", "it would read itself");
        sql.run("ALTER VIEW away RENAME TO odd");
        refused("CREATE TABLE odd (id INT)", "already exists");
        refused("CREATE VIEW t AS SELECT 1", "already exists");
        refused("ALTER TABLE t RENAME TO odd", "already exists");

        Sql other = Sql.batch();
        other.run(
                "CREATE CATALOG again WITH ('type' = 'lake', 'catalog-name' = 'lake', %s)",
                Backend.sql(backend.options));
        assertThat(other.rows("SELECT n, note FROM again.db.odd")).containsExactly("1|`lake`.`db`.xa");
        assertThat(other.rows("SELECT * FROM again.db.nested")).containsExactly("11");
        assertThat(sql.rows("SHOW VIEWS")).containsExactly("nested", "odd");
        assertThat(sql.rows("SHOW TABLES")).containsExactly("nested", "odd", "t");

        sql.run("DROP VIEW nested");
        sql.run("DROP TABLE t");
        sql.run("USE CATALOG default_catalog");
        refused("DROP DATABASE lake.db", "not empty");
        sql.run("DROP DATABASE lake.db CASCADE");
        assertThat(open(Sql.batch()).rows("SHOW TABLES")).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void functionsAndOtherConnectorsAreKeptWhereThereIsAFolder(Backend.Type type) throws Exception {
        start(type);
        String function = "CREATE FUNCTION Twice AS '" + Twice.class.getName() + "'";
        String table =
                "CREATE TABLE gen (i INT, j AS i + 1) WITH ('connector' = 'datagen', 'fields.i.kind' = 'sequence', 'fields.i.start' = '1', 'fields.i.end' = '9', 'number-of-rows' = '2')";
        if (type == Backend.Type.REST) {
            refused(function, "Cannot keep functions");
            refused(table, "Cannot keep tables");
            return;
        }
        sql.run(function);
        sql.run(table);
        sql.run("ALTER TABLE gen SET ('number-of-rows' = '3')");
        refused(
                "CREATE TABLE db (i INT) WITH ('connector' = 'jdbc', 'password' = 'x')",
                "option 'password' looks like a secret");
        refused("ALTER TABLE gen SET ('url' = 'jdbc:mysql://me:x@host/db')", "option 'url' looks like a secret");
        refused("ALTER TABLE gen SET ('url' = 'amqp://me:a/b@host')", "option 'url' looks like a secret");
        refused("ALTER TABLE gen SET ('pulsar.client.authParams' = 'x')", "authParams' looks like a secret");
        refused("CREATE VIEW v AS SELECT * FROM gen /*+ OPTIONS('fields.token' = 'x') */", "'fields.token'");

        Sql other = open(Sql.batch());
        assertThat(other.rows("SELECT twice(j) FROM gen")).containsExactly("4", "6", "8");
        assertThat(other.rows("SHOW USER FUNCTIONS")).containsExactly("twice");
        other.run("DROP FUNCTION twice");
        other.run("DROP TABLE gen");
        refused("SELECT twice(1)", "No match found");
        assertThat(sql.rows("SHOW TABLES")).isEmpty();
    }

    @Test
    void viewsAreSharedWithOtherEnginesOrRefusedByName() throws Exception {
        start(Backend.Type.REST);
        sql.run("CREATE TABLE t (id INT)");
        sql.run("INSERT INTO t VALUES (1), (3)");
        sql.run("CREATE VIEW ours AS SELECT id FROM t");
        ViewCatalog views = (ViewCatalog) backend.iceberg;
        assertThat(views.loadView(TableIdentifier.of("db", "ours"))
                        .sqlFor("flink")
                        .sql())
                .contains("`lake`.`db`.`t`");
        addSparkView(
                "plain",
                "WITH t AS (SELECT id FROM t WHERE id > 1)\nSELECT a.id FROM t a JOIN db.t b ON a.id = b.id WHERE a.id IN (SELECT id FROM `ours`) ORDER BY 1",
                Types.IntegerType.get());
        addSparkView("halves", "SELECT id / 2 FROM t", Types.DoubleType.get());
        addSparkView("exploded", "SELECT x FROM t LATERAL VIEW explode(array(id)) e AS x", Types.IntegerType.get());

        sql.run("CREATE DATABASE elsewhere");
        sql.run("USE elsewhere");
        sql.run("CREATE TABLE t AS SELECT 7 AS id");

        assertThat(sql.rows("SELECT n FROM db.plain")).containsExactly("3");
        refused(
                "SELECT * FROM db.halves",
                "view db.halves, which is written in the dialect 'spark': column 1 is DOUBLE there but INT");
        refused(
                "SELECT * FROM db.exploded",
                "view db.exploded, which is written in the dialect 'spark': Flink cannot translate it");
        sql.run("DROP VIEW db.exploded");
        assertThat(views.listViews(Namespace.of("db"))).hasSize(3);
    }

    private void addSparkView(String name, String query, Type column) {
        ((ViewCatalog) backend.iceberg)
                .buildView(TableIdentifier.of("db", name))
                .withSchema(new Schema(Types.NestedField.optional(1, "n", column)))
                .withDefaultNamespace(Namespace.of("db"))
                .withQuery("spark", query)
                .create();
    }

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.catalog.Backend#types")
    void aBranchIsWrittenAndPublished(Backend.Type type) throws Exception {
        start(type);
        sql.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v INT)");
        sql.run("INSERT INTO t VALUES (1, 1)");
        sql.run("CALL sys.create_branch('db.t', 'audit')");
        sql.run("INSERT INTO t /*+ OPTIONS('branch' = 'audit') */ VALUES (1, 2), (2, 2)");
        assertThat(backend.rows("t")).containsExactly("1|1");

        sql.run("CALL sys.fast_forward('db.t', 'main', 'audit')");
        assertThat(backend.rows("t")).containsExactly("1|2", "2|2");
    }
}
