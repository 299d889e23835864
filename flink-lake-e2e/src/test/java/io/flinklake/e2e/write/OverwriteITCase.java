package io.flinklake.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OverwriteITCase extends WriteCase {
    @Test
    void replacesAnUnpartitionedTableEvenWithNothing() {
        declare("(id INT)");
        sql.run("INSERT OVERWRITE t VALUES (1), (2)");

        sql.run("INSERT OVERWRITE t VALUES (3)");
        assertThat(rows()).containsExactly("3");

        sql.run("INSERT OVERWRITE t SELECT 1 FROM (VALUES (0)) WHERE FALSE");
        assertThat(rows()).isEmpty();
        assertThat(table().snapshots()).hasSize(3);
    }

    @Test
    void replacesThePartitionsThatAreWrittenOrNamedInFull() {
        declare("(id INT, a STRING, b INT) PARTITIONED BY (a, b)");
        sql.run(
                "INSERT INTO t VALUES (1, 'x', 1), (2, 'x', 2), (3, 'y', 1), (4, CAST(NULL AS STRING), 1), (5, 'null', 1)");

        sql.run("INSERT OVERWRITE t VALUES (6, 'y', 1), (7, CAST(NULL AS STRING), 1)");
        assertThat(rows()).containsExactly("1|x|1", "2|x|2", "5|null|1", "6|y|1", "7|null|1");

        sql.run("INSERT OVERWRITE t PARTITION (a = 'x') VALUES (8, 2)");
        sql.run("INSERT OVERWRITE t PARTITION (a = 'x') SELECT 1, 1 FROM (VALUES (0)) WHERE FALSE");
        assertThat(rows()).containsExactly("1|x|1", "5|null|1", "6|y|1", "7|null|1", "8|x|2");

        sql.run("INSERT OVERWRITE t PARTITION (b = 1, a = 'x') VALUES (9)");
        sql.run("INSERT OVERWRITE t PARTITION (a = 'y', b = 1) SELECT 1 FROM (VALUES (0)) WHERE FALSE");
        assertThat(rows()).containsExactly("5|null|1", "7|null|1", "8|x|2", "9|x|1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CHAR(4)          | 'ab'
            BIGINT           | -7
            BOOLEAN          | 'true'
            FLOAT            | 0.1
            DECIMAL(20, 2)   | 1.5
            DATE             | '2020-02-29'
            TIMESTAMP(9)     | '2020-02-29 10:00:00.123456789'
            TIMESTAMP_LTZ(3) | '2020-02-29 10:00:00'
            """)
    void aPartitionOfAnyTypeCanBeEmptiedByName(String type, String literal) {
        sql.set("table.local-time-zone", "Asia/Tokyo");
        declare("(id INT, p " + type + ") PARTITIONED BY (p)");
        sql.run("INSERT INTO t VALUES (1, CAST(%s AS %s)), (2, CAST(NULL AS %<s))", literal, type);

        sql.run("INSERT OVERWRITE t PARTITION (p = %s) SELECT 1 FROM (VALUES (0)) WHERE FALSE", literal);

        assertThat(rows()).containsExactly("2|null");
    }

    @Test
    void findsAPartitionsRowsInFilesOfAFinerEarlierSpec() {
        declare("(id INT, a STRING, b INT) PARTITIONED BY (a, b)");
        sql.run("INSERT INTO t VALUES (1, 'x', 1), (2, 'x', 2), (3, 'y', 1)");
        table().updateSpec().removeField("b").commit();
        declare("(id INT, a STRING, b INT) PARTITIONED BY (a)");

        sql.run("INSERT OVERWRITE t VALUES (4, 'x', 9)");

        assertThat(rows()).containsExactly("3|y|1", "4|x|9");
    }

    @Test
    void refusesToSplitAFileOfACoarserEarlierSpec() {
        declare("(id INT, a STRING, b INT) PARTITIONED BY (a)");
        sql.run("INSERT INTO t VALUES (1, 'x', 1), (2, 'x', 2)");
        table().updateSpec().addField("b").commit();
        declare("(id INT, a STRING, b INT) PARTITIONED BY (a, b)");

        sql.run("INSERT OVERWRITE t VALUES (3, 'y', 1)");
        assertThatThrownBy(() -> sql.run("INSERT OVERWRITE t VALUES (4, 'x', 1)"))
                .hasStackTraceContaining("was written under an earlier partitioning");

        assertThat(rows()).containsExactly("1|x|1", "2|x|2", "3|y|1");
        assertThat(path.resolve("data").toFile().list()).hasSameSizeAs(files());
    }
}
