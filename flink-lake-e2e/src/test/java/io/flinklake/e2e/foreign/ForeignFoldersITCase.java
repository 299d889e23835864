package io.flinklake.e2e.foreign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.TableCase;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Folders of plain Parquet as Flink, pandas and Spark leave them. DuckDB imitates those writers. */
class ForeignFoldersITCase extends TableCase {
    private static final String LEGACY =
            ", KV_METADATA {'org.apache.spark.version': '3.3.0', 'org.apache.spark.legacyDateTime': ''}";

    @Test
    void flinksNameForANullPartitionIsNull() throws Exception {
        write("p=7/a.parquet", "SELECT 1 AS id", "");
        write("p=__DEFAULT_PARTITION__/a.parquet", "SELECT 2 AS id", "");
        assertReadAndImported("(id INT, p INT)", "1|7", "2|NULL");
    }

    @Test
    void aColumnWithoutValuesMayHaveAnyType() throws Exception {
        write("a.parquet", "SELECT 1 AS id, NULL::DOUBLE AS note", "");
        write("b.parquet", "SELECT 2 AS id, 'late' AS note", "");
        write("c.parquet", "SELECT 3 AS id, NULL::INT AS note", "");
        assertReadAndImported("(id INT, note STRING)", "1|NULL", "2|late", "3|NULL");

        write("d.parquet", "SELECT 4 AS id, 1.5::DOUBLE AS note", "");
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t")).hasStackTraceContaining("is stored as DOUBLE");
    }

    @Test
    void sparksLegacyCalendarIsConvertedAndNotImported() throws Exception {
        // The day that the Julian calendar calls 0001-01-01.
        write("a.parquet", "SELECT DATE '1970-01-01' - 719164 AS d UNION ALL SELECT DATE '2024-01-01'", LEGACY);
        declare("(d DATE)");
        assertThat(sql.rows("SELECT * FROM t WHERE d IN (DATE '0001-01-01', DATE '2024-01-01')"))
                .containsExactly("0001-01-01", "2024-01-01");
        assertThatThrownBy(() -> PathProcedures.call(sql, "import_parquet", path.resolveSibling("table"), path))
                .hasStackTraceContaining("legacy calendar");

        write("a.parquet", "SELECT DATE '2024-01-01' AS d", LEGACY);
        assertReadAndImported("(d DATE)", "2024-01-01");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sink", "sink/p=1", "."})
    void aSparkStreamsFolderIsRefusedFromAboveAndBelow(String declared) throws Exception {
        write("sink/p=1/a.parquet", "SELECT 1 AS id", "");
        Files.createDirectories(path.resolve("sink/_spark_metadata"));
        sql.run("CREATE TABLE t (id INT) " + with(path.resolve(declared).normalize()));
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t")).hasStackTraceContaining("_spark_metadata");
    }

    private void assertReadAndImported(String columns, String... rows) {
        declare(columns);
        assertThat(sql.rows("SELECT * FROM t")).containsExactly(rows);
        PathProcedures.call(sql, "import_parquet", path.resolveSibling("table"), path);
        sql.run("CREATE TABLE imported %s %s", columns, with(path.resolveSibling("table")));
        assertThat(sql.rows("SELECT * FROM imported")).containsExactly(rows);
    }

    private void write(String name, String query, String options) throws Exception {
        Files.createDirectories(path.resolve(name).getParent());
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (%s) TO '%s' (FORMAT parquet%s)",
                    query, path.resolve(name).toString().replace("'", "''"), options);
        }
    }
}
