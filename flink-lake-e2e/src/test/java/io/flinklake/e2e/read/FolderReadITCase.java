package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Plain Parquet folders, written by DuckDB. */
@ExtendWith(LakeCluster.class)
class FolderReadITCase {
    private final DuckDb duckDb = new DuckDb();
    private Sql sql = Sql.batch();

    @TempDir
    Path folder;

    @AfterEach
    void closeDuckDb() throws SQLException {
        duckDb.close();
    }

    @Test
    void partitionFoldersGiveTypedValuesAndPrune() throws IOException {
        duckDb.run("""
                COPY (SELECT range AS id, DATE '2024-02-27' + (range %% 4)::INT AS "day", nullif(range %% 3, 2) AS n,
                      ['a/b=c 50%%', 'x+y', '東京'][1 + range %% 3] AS city FROM range(24))
                TO '%s' (FORMAT parquet, PARTITION_BY ("day", n, city), OVERWRITE)""", folder);
        declare("id BIGINT, `day` DATE, N INT, city STRING");
        assertThat(sql.rows("SELECT * FROM t"))
                .hasSize(24)
                .contains("0|2024-02-27|0|a/b=c 50%", "1|2024-02-28|1|x+y", "2|2024-02-29|NULL|東京");

        Files.writeString(folder.resolve("day=2024-02-28/spoilt.parquet"), "never opened");
        assertThat(sql.rows("SELECT id FROM t WHERE `day` = DATE '2024-02-29' AND N IS NULL"))
                .containsExactly("14", "2");
    }

    @Test
    void aFolderNameThatIsNoValueOfItsColumnIsRefused() throws IOException {
        write("n=seven/a.parquet", "SELECT 1 AS id");
        declare("id INT, n INT");
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t")).hasStackTraceContaining("n=seven: 'seven' is no INT");
    }

    @Test
    void aColumnMissingFromSomeFilesIsNullThere() throws IOException {
        write("a.parquet", "SELECT 1 AS id, {'x': 1} AS who");
        write("b.parquet", "SELECT 'new' AS Note, 2::BIGINT AS ID, {'y': 5, 'x': 2} AS who");
        write("c.parquet", "SELECT 3::TINYINT AS id");
        Files.writeString(folder.resolve("README.md"), "about these files");
        declare("id INT, note STRING, who ROW<x INT, y INT>");
        assertThat(sql.rows("SELECT id, note, who.y, who FROM t"))
                .containsExactly("1|NULL|NULL|+I[1, null]", "2|new|5|+I[2, 5]", "3|NULL|NULL|NULL");
        assertThat(sql.rows("SELECT id FROM t WHERE note IS NULL AND who.y IS NULL"))
                .containsExactly("1", "3");
        assertThat(sql.rows("SELECT COUNT(note), MIN(note), MAX(id) FROM t")).containsExactly("1|new|3");
    }

    @Test
    void aFieldThatNoFileHasIsRefused() throws IOException {
        write("a.parquet", "SELECT 1 AS id, {'x': 1} AS who");
        declare("id INT, who ROW<z INT>");
        assertThatThrownBy(() -> sql.rows("SELECT id FROM t"))
                .hasStackTraceContaining("column `who.z`")
                .hasStackTraceContaining("no file");
    }

    @Test
    void aStrayDataFileIsRefusedAndNotPassedOver() throws IOException {
        write("a.parquet", "SELECT 1 AS id");
        Files.writeString(folder.resolve("b.csv"), "2\n");
        declare("id INT");
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t"))
                .hasStackTraceContaining("b.csv: it is cut short, or is no Parquet file");
    }

    @Test
    void aNotNullFieldOfANullRowIsNull() throws IOException {
        write("a.parquet", "SELECT * FROM (VALUES (1, {'x': 5}), (2, NULL)) v(id, who)");
        declare("id INT, who ROW<x INT NOT NULL>");
        assertThat(sql.rows("SELECT id, who FROM t")).containsExactly("1|+I[5]", "2|NULL");
        assertThat(sql.rows("SELECT id FROM t WHERE who.x < 9")).containsExactly("1");
    }

    @Test
    void rowGroupsAreSplitAmongReadersAndRowsKnowTheirPlace() throws IOException {
        duckDb.run(
                "COPY (SELECT range AS id, md5(range::VARCHAR) AS pad FROM range(200000)) TO '%s' (ROW_GROUP_SIZE 20480)",
                folder.resolve("a.parquet"));
        declare("id BIGINT, pad STRING, pos BIGINT METADATA FROM '_pos' VIRTUAL, `_file` STRING METADATA VIRTUAL");
        assertThat(sql.rows("SELECT COUNT(DISTINCT id), MAX(ABS(id - pos)), MIN(_file) FROM t"))
                .containsExactly("200000|0|file:" + folder.resolve("a.parquet"));
        assertThat(sql.rows("SELECT pos FROM t WHERE pad = md5('123456') AND pos > 5"))
                .containsExactly("123456");
    }

    @Test
    void aFolderIsABoundedSourceInStreamingMode() throws IOException {
        write("a.parquet", "SELECT range AS id FROM range(5)");
        sql = Sql.streaming();
        declare("id BIGINT");
        assertThat(sql.rows("SELECT id FROM t WHERE id > 2")).containsExactly("3", "4");
    }

    @Test
    void optionsThatDoNotApplyAreRefused() throws IOException {
        write("a.parquet", "SELECT 1 AS id");
        declare("id INT");
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t /*+ OPTIONS('scan.prunning' = 'false') */"))
                .hasStackTraceContaining("scan.prunning");
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = '1') */"))
                .hasStackTraceContaining("plain Parquet has no history");
    }

    private void write(String name, String query) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        duckDb.run("COPY (%s) TO '%s'", query, folder.resolve(name));
    }

    private void declare(String columns) {
        sql.run("CREATE TABLE t (%s) WITH ('connector' = 'lake', 'path' = '%s')", columns, folder);
    }
}
