package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Identifier fields are a primary key only if a user has declared them through us, or writers upsert by them. */
class IdentifierFieldsITCase extends CatalogCase {
    @BeforeEach
    void createWithRepeatedIdentifier() throws Exception {
        start(Backend.Type.FILESYSTEM);
        Schema schema = new Schema(
                List.of(
                        Types.NestedField.required(1, "id", Types.IntegerType.get()),
                        Types.NestedField.optional(2, "v", Types.IntegerType.get())),
                Set.of(1));
        IcebergTable table = IcebergTable.of(backend.iceberg.createTable(TableIdentifier.of("db", "t"), schema));
        table.append(List.of(table.row(1, 10), table.row(1, 11), table.row(2, null)));
    }

    @Test
    void anotherEnginesAreNoKey() throws Exception {
        sql.run("ALTER TABLE t SET ('sort-by' = 'v')");
        sql.run("INSERT INTO t VALUES (2, 20)");
        assertThat(ddl("t")).doesNotContain("PRIMARY KEY");
        assertThat(sql.rows("SELECT id, COUNT(*) FROM t GROUP BY id")).containsExactly("1|2", "2|2");
        assertThat(backend.table("t").schema().identifierFieldNames()).containsExactly("id");
    }

    @Test
    void aKeyIsAddedOnceTheRowsFitIt() throws Exception {
        long unchecked = backend.table("t").currentSnapshot().snapshotId();
        refused("ALTER TABLE t ADD PRIMARY KEY (id) NOT ENFORCED", "several rows have the key (1)");
        refused("ALTER TABLE t SET ('write.upsert.enabled' = 'true')", "several rows have the key (1)");
        refused("ALTER TABLE t ADD PRIMARY KEY (id, v) NOT ENFORCED", "column 'v' holds NULL");
        sql.run("DELETE FROM t WHERE v = 10");
        sql.run("ALTER TABLE t ADD PRIMARY KEY (id) NOT ENFORCED");
        sql.run("INSERT INTO t VALUES (2, 20)");

        assertThat(backend.rows("t")).containsExactly("1|11", "2|20");
        refused(
                "SELECT DISTINCT id FROM t /*+ OPTIONS('scan.snapshot-id' = '" + unchecked + "') */",
                "the key was added later");
        refused("CALL sys.`rollback`('db.t', " + unchecked + ")", "Drop the key first");
        sql.run("ALTER TABLE t MODIFY PRIMARY KEY (v) NOT ENFORCED");
        assertThat(ddl("t")).contains("PRIMARY KEY (`v`)");
        sql.run("ALTER TABLE t DROP PRIMARY KEY");
        assertThat(ddl("t")).doesNotContain("PRIMARY KEY");
    }

    @Test
    void aTableThatIsKeptByUpsertsHasItsKey() {
        backend.table("t")
                .updateProperties()
                .set("write.upsert.enabled", "true")
                .commit();
        assertThat(ddl("t")).contains("PRIMARY KEY (`id`)");
    }

    /** Release 0.1.0 did not store the property, and for a table with a path it stored no DDL either. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aKeyOfTheFirstReleaseStays(boolean byPath) {
        sql.run(
                "CREATE %s TABLE k (id INT PRIMARY KEY NOT ENFORCED) %s",
                byPath ? "TEMPORARY" : "",
                byPath ? "WITH ('connector' = 'lake', 'path' = '" + folder.resolve("warehouse/db/k") + "')" : "");
        sql.run("INSERT INTO k VALUES (1)");
        sql.run("DROP TEMPORARY TABLE IF EXISTS k");
        backend.table("k").updateProperties().remove("lake.primary-key").commit();
        assertThat(ddl("k")).contains("PRIMARY KEY (`id`)");
    }
}
