package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Statements and failures by which a catalog could lose stored rows or files. */
class NothingIsLostITCase extends CatalogCase {
    @Test
    void aTableIsNotReplacedByAQueryOnItself() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t AS SELECT * FROM (VALUES (1), (2)) v (id)");
        sql.run("CREATE TABLE u AS SELECT 2 AS id");
        sql.run("CREATE TEMPORARY VIEW v AS SELECT * FROM u WHERE id IN (SELECT id FROM t)");

        refused("REPLACE TABLE t AS SELECT * FROM t WHERE id > 1", "INSERT OVERWRITE");
        refused("CREATE OR REPLACE TABLE t AS SELECT * FROM v", "INSERT OVERWRITE");
        assertThat(backend.rows("t")).containsExactly("1", "2");

        sql.run("REPLACE TABLE t AS SELECT * FROM u");
        assertThat(backend.rows("t")).containsExactly("2");
    }

    @Test
    void aNameThatImportedFilesUseGoesToNoOtherColumn() throws Exception {
        start(Backend.Type.FILESYSTEM);
        adopt(folder.resolve("raw"));
        sql.run("ALTER TABLE t RENAME a TO c");
        sql.run("ALTER TABLE t DROP b");

        refused("ALTER TABLE t ADD a INT", "imported files");
        refused("ALTER TABLE t RENAME c TO b", "imported files");

        sql.run("ALTER TABLE t RENAME c TO a");
        sql.run("ALTER TABLE t ADD d INT");
        assertThat(sql.rows("SELECT a, d FROM t")).containsExactly("1|NULL");
    }

    @Test
    void importedFilesDoNotBecomeTheTablesOwn() throws Exception {
        start(Backend.Type.FILESYSTEM);
        adopt(folder.resolve("raw/flights"));

        refused("ALTER TABLE t SET ('write.data.path' = '%s')".formatted(folder.resolve("raw")), "a.parquet");

        sql.run("ALTER TABLE t SET ('write.data.path' = '%s')", folder.resolve("ours"));
        sql.run("INSERT INTO t VALUES (3, 4)");
        assertThat(folder.resolve("ours")).isNotEmptyDirectory();
    }

    @Test
    void anImportFromTheFolderOfTheTableToBeLeavesItsFiles() throws Exception {
        start(Backend.Type.FILESYSTEM);
        Path file = write(folder.resolve("warehouse/db/t/_landing"));

        refused("CALL sys.import_parquet('db.t', '%s')".formatted(file.getParent()), "folder");

        assertThat(file).exists();
    }

    @Test
    void aNewTableDoesNotTakeTheFilesThatADroppedOneKept() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE t AS SELECT 1 AS id");
        backend.table("t").updateProperties().set("gc.enabled", "false").commit();
        sql.run("DROP TABLE t");

        refused("CREATE TABLE t (id INT)", "holds other files");
    }

    private void adopt(Path source) throws Exception {
        sql.run("CALL sys.import_parquet('db.t', '%s')", write(source).getParent());
    }

    private static Path write(Path source) throws Exception {
        Path file = Files.createDirectories(source).resolve("a.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT 1 AS a, 2 AS b) TO '%s'", file);
        }
        return file;
    }
}
