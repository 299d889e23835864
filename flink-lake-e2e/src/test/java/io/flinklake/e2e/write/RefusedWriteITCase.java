package io.flinklake.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusedWriteITCase extends WriteCase {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            sortby=id                                      | sortby
            write.parquet.compresion-codec=zstd            | Invalid option 'write.parquet.compresion-codec'
            write.parquet.compression-codec=lzo            | Invalid value 'lzo' for option 'write.parquet.compression-codec'
            write.target-file-size-bytes=128mb             | Invalid value '128mb' for option 'write.target-file-size-bytes'
            write.parquet.page-row-limit=0                 | Invalid value '0' for option 'write.parquet.page-row-limit'
            write.parquet.bloom-filter-enabled.column.id=y | Use one of true, false
            write.parquet.bloom-filter-fpp.column.id=1     | Use a number between 0 and 1
            write.parquet.bloom-filter-ndv.column.di=9     | has no column 'di'
            write.metadata.metrics.default=all             | Use none, counts, truncate(N) or full
            write.format.default=orc                       | Use one of parquet
            write.metadata.path=elsewhere                  | this option is not supported
            commit.retry.num-retries=-1                    | Invalid value '-1' for option 'commit.retry.num-retries'
            format-version=1                               | Invalid value '1' for option 'format-version'
            sink.parallelism=0                             | Invalid value '0' for option 'sink.parallelism'
            sort-by=di                                     | Invalid option 'sort-by': table default_catalog.default_database.t has no column 'di'
            sort-by=tags                                   | has no column 'tags' of a simple type
            scan.snapshot-id=1                             | option 'scan.snapshot-id' names a past state, which is read-only
            scan.timestamp=2020-01-01                      | option 'scan.timestamp' names a past state
            """)
    void aBadOptionIsNamed(String option, String message) {
        declare("(id INT, tags ARRAY<INT>)", option);

        refuses("INSERT INTO t (id) VALUES (1)", message);
        assertThat(path).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (id INT, c TIMESTAMP(9))                             | column 'c' of type TIMESTAMP(9): nanoseconds need 'format-version' = '3'
            (id DOUBLE PRIMARY KEY NOT ENFORCED)                 | Cannot add field id as an identifier field
            (id INT, c ARRAY<INT>) PARTITIONED BY (c)            | Cannot partition by non-primitive
            """)
    void aTableThatIcebergCannotHoldIsNotCreated(String definition, String message) {
        declare(definition, "format-version=2");

        refuses("INSERT INTO t (id) VALUES (1)", message);
        assertThat(path).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (id BIGINT)                         | it is declared as BIGINT but stored as int. Declare it as INT.
            (id INT, nope INT)                  | Cannot write column 'nope'
            (id INT) PARTITIONED BY (id)        | Invalid PARTITIONED BY (id)
            (id INT PRIMARY KEY NOT ENFORCED)   | Invalid PRIMARY KEY (id)
            """)
    void aDdlThatDoesNotFitChangesNothing(String definition, String message) {
        declare("(id INT)");
        sql.run("INSERT INTO t VALUES (1)");
        declare(definition);

        refuses("INSERT OVERWRITE t (id) VALUES (2)", message);
        assertThat(rows()).containsExactly("1");
    }

    @Test
    void aTypeWithoutAStoredFormIsNamed() {
        refuses(
                "CREATE TABLE t " + with() + " AS SELECT ARRAY[INTERVAL '1' DAY] AS c",
                "column 'c.element' of type INTERVAL");
    }

    @Test
    void valuesThatCannotBeStoredNameTheirColumn() {
        declare("(m MAP<STRING, INT>, ts TIMESTAMP(9))");

        refuses("INSERT INTO t (m) SELECT MAP[CAST(NULL AS STRING), 1]", "Cannot write NULL to column 'm.key'");
        refuses(
                "INSERT INTO t (ts) VALUES (TIMESTAMP '9999-01-01 00:00:00')",
                "to column 'ts': it is outside the range");
    }

    @Test
    void plainParquetIsReadOnly() throws Exception {
        Files.createFile(Files.createDirectory(path).resolve("part-0.parquet"));
        declare("(id INT)");

        refuses(
                "INSERT OVERWRITE t VALUES (1)",
                "Cannot write to file:" + path + ": it holds files but no Iceberg table");
        assertThat(path.toFile().list()).containsExactly("part-0.parquet");
    }

    private void refuses(String statement, String message) {
        assertThatThrownBy(() -> sql.run(statement)).hasStackTraceContaining(message);
    }
}
