package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.parquet.io.ParquetException;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadFilesTest {
    private static final String COLUMNS = "id BIGINT, name STRING, tags ARRAY<INT>";
    private static final byte[] FILE = TestFiles.write(
            "required int64 id; optional binary name (STRING); repeated int32 tags;",
            300,
            (group, row) -> {
                group.append("id", row * 1_000_000_000L).append("tags", row);
                if (row % 7 != 6) {
                    group.append("name", "n" + row % 5);
                }
            },
            writer -> writer.withPageRowCountLimit(100).withCompressionCodec(CompressionCodecName.SNAPPY));

    @Test
    void aCutFileIsNamed() {
        for (int length : new int[] {0, 3, 100, FILE.length - 1}) {
            assertThatThrownBy(() -> new Reading(new MemoryFile(Arrays.copyOf(FILE, length)), COLUMNS).rows())
                    .hasMessageContainingAll("memory.parquet", "cut short");
        }
    }

    @Test
    void damageToAPageGivesAnErrorThatNamesFileAndColumn() {
        byte[] damaged = FILE.clone();
        damaged[200] ^= 1;
        assertThatThrownBy(() -> new Reading(new MemoryFile(damaged), COLUMNS).rows())
                .hasMessageContainingAll("memory.parquet", "`id`", "checksum");
    }

    @Test
    void damageAnywhereEndsInRowsOrInAnErrorThatNamesTheFile() {
        Random random = new Random(5);
        int refused = 0;
        for (int round = 0; round < 1500; round++) {
            byte[] damaged = FILE.clone();
            damaged[random.nextInt(damaged.length)] ^= (byte) (1 << random.nextInt(8));
            Reading reading = new Reading(new MemoryFile(damaged), COLUMNS);
            Filter filter = round % 2 == 0
                    ? Filter.all()
                    : Comparison.GREATER.of(reading.column(0), 150_000_000_000L).whenTrue();
            Throwable failure = catchThrowable(() -> reading.rows(filter));
            if (failure != null) {
                assertThat(failure).isInstanceOf(ParquetException.class).hasMessageContaining("memory.parquet");
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(500);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            name DATE          | `name` is stored as STRING (BYTE_ARRAY), which cannot be converted to DATE
            id ARRAY<BIGINT>   | `id` is stored as INT64, which cannot be converted to ARRAY<BIGINT>
            tags INT           | `tags` is stored as repeated INT32, which cannot be converted to INT
            id FLOAT           | cannot be converted to FLOAT
            id INT             | column `id` of Parquet file memory.parquet: the value 3000000000 does not fit in INT
            id DECIMAL(9, 0)   | the value 1000000000 does not fit in DECIMAL(9, 0)
            name STRING NOT NULL | `name` is declared NOT NULL but holds a NULL""")
    void aTypeThatDoesNotFitIsRefusedByName(String column, String message) {
        assertThatThrownBy(() -> new Reading(new MemoryFile(FILE), column).rows())
                .hasMessageContainingAll("memory.parquet", message);
    }

    @Test
    void namesThatDifferOnlyInCaseAreNotGuessedAt() {
        byte[] file = TestFiles.write(
                "required int32 ab; required int32 AB;",
                1,
                (group, row) -> group.append("ab", 1).append("AB", 2),
                writer -> {});
        assertThat(new Reading(new MemoryFile(file), "AB INT, ab INT").rows()).containsExactly(List.of(2, 1));
        assertThatThrownBy(() -> new Reading(new MemoryFile(file), "Ab INT").rows())
                .hasMessageContainingAll("`Ab`", "several columns");
    }
}
