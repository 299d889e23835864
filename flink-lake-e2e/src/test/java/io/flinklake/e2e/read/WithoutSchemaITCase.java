package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.TableCase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tables whose DDL has no columns, and paths that are patterns. */
class WithoutSchemaITCase extends TableCase {
    @Test
    void theColumnsOfAllFilesAndFoldersAreTakenInTypesThatReadThemAll() throws Exception {
        write(
                "day=2024-01-01/zip=007/a.parquet",
                "SELECT 1::INT AS id, 255::UTINYINT AS u, [{'x': 1.5}] AS parts, MAP {'k': 1} AS m, TIMESTAMP_MS '2024-01-01 10:00:00' AS ts");
        write(
                "day=2024-01-02/zip=100/b.parquet",
                "SELECT 5000000000 AS ID, 18446744073709551615::UBIGINT AS u, 'new' AS note");
        declare("");

        assertThat(sql.collect("DESCRIBE t").stream().map(column -> column.getField(0) + " " + column.getField(1)))
                .containsExactly(
                        "id BIGINT",
                        "u DECIMAL(20, 0)",
                        "parts ARRAY<ROW<`x` DECIMAL(2, 1)>>",
                        "m MAP<STRING, INT>",
                        "ts TIMESTAMP(3)",
                        "note STRING",
                        "day DATE",
                        "zip STRING");
        assertThat(sql.rows("SELECT id, u, parts[1].x, m['k'], note, `day`, zip FROM t"))
                .containsExactly(
                        "1|255|1.5|1|NULL|2024-01-01|007",
                        "5000000000|18446744073709551615|NULL|NULL|new|2024-01-02|100");

        write("c.parquet", "SELECT 'text' AS id");
        assertThatThrownBy(() -> declare("")).hasStackTraceContaining("column `id` is INT, but STRING in another file");
    }

    @Test
    void anIcebergTableGivesItsColumnsAndItsKey() {
        assertThatThrownBy(() -> declare("")).hasStackTraceContaining("there is no table and no Parquet file");
        declare("(id INT PRIMARY KEY NOT ENFORCED, v STRING)");
        sql.run("INSERT INTO t VALUES (1, 'a')");

        declare("");
        sql.run("INSERT INTO t VALUES (1, 'b'), (2, 'c')");

        assertThat(sql.rows("SELECT id, v FROM t")).containsExactly("1|b", "2|c");
    }

    @Test
    void aPathIsAPatternUnlessAFileHasThatName() throws Exception {
        write("p=1/a1.parquet", "SELECT 1 AS id");
        write("p=1/b1.parquet", "SELECT 2 AS id");
        write("p=2/deep/a2.parquet", "SELECT 3 AS id");
        write("p=2/a[1].parquet", "SELECT 4 AS id");
        write("p=2/a1.parquet", "SELECT 5 AS id");

        assertThat(read("*/a?.parquet")).containsExactly("1|1", "5|2");
        assertThat(read("**/{a2,b1}.*")).containsExactly("2|1", "3|2");
        assertThat(read("p=[2-9]")).containsExactly("3|2", "4|2", "5|2");
        assertThat(read("p=2/a[1].parquet")).containsExactly("4|2");
        assertThatThrownBy(() -> read("*/z*"))
                .hasStackTraceContaining("*/z*: there is no such file or folder, and no Parquet file matches");
    }

    @Test
    void aPatternIsNotWrittenAndReadsNoIcebergTable() throws Exception {
        write("p=1/a.parquet", "SELECT 1 AS id");
        assertThat(read("*/a.*")).containsExactly("1|1");
        assertThatThrownBy(() -> sql.run("INSERT INTO matched VALUES (2, 2)"))
                .hasStackTraceContaining("it is a pattern for Parquet files");

        sql.run("CREATE TABLE inside (id INT) %s", with(path.resolve("p=[2]")));
        sql.run("INSERT INTO inside VALUES (3)");
        assertThatThrownBy(() -> read("*/data/*.parquet"))
                .hasStackTraceContaining("p=[2] as plain Parquet: it is an Iceberg table");
        assertThatThrownBy(() -> read("")).hasStackTraceContaining("p=[2] as plain Parquet: it is an Iceberg table");
    }

    private List<String> read(String pattern) {
        sql.run("DROP TABLE IF EXISTS matched");
        sql.run("CREATE TABLE matched (id INT, p INT) %s", with(path.resolve(pattern)));
        return sql.rows("SELECT * FROM matched");
    }

    private void write(String name, String query) throws Exception {
        Path draft = path.resolveSibling("draft.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (%s) TO '%s'", query, draft);
        }
        Files.createDirectories(path.resolve(name).getParent());
        Files.move(draft, path.resolve(name));
    }
}
