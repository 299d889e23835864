package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import java.util.List;
import java.util.function.Supplier;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Statistics that a writer got wrong lose no row, and no other writer's decide a deletion or answer MIN and MAX. */
class ForeignStatisticsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "Polars; fixed_len_byte_array(16) x (DECIMAL(38,0)); DECIMAL(38, 0)",
                "Polars; binary x (STRING); STRING",
                "Polars; int64 x (INTEGER(64,false)); BIGINT",
                "Arrow2 - Native Rust implementation of Arrow; int64 x; BIGINT",
                "parquet-cpp-arrow version 10.0.1; binary x (STRING); STRING",
                "parquet-cpp version 1.5.1-SNAPSHOT; fixed_len_byte_array(16) x (DECIMAL(38,0)); DECIMAL(38, 0)",
                "parquet-rs version 56.0.0; binary x (DECIMAL(38,0)); DECIMAL(38, 0)",
                "ClickHouse version 25.3.1; fixed_len_byte_array(16) x (DECIMAL(38,0)); DECIMAL(38, 0)"
            })
    void boundsWithAKnownFaultAreIgnored(String writer, String stored, String declared) {
        assertThat(hasBounds(writer, stored, declared)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "Polars; int64 x; BIGINT",
                "parquet-cpp-arrow version 25.0.0; binary x (STRING); STRING",
                "parquet-mr-trino version 435 (build n/a); binary x (STRING); STRING",
                "parquet-mr version 1.13.1 (build 7db2ab0); binary x (DECIMAL(38,0)); DECIMAL(38, 0)",
                "DuckDB version v1.5.1 (build 7dbb2e646f); fixed_len_byte_array(16) x (DECIMAL(38,0)); DECIMAL(38, 0)"
            })
    void otherBoundsAreUsed(String writer, String stored, String declared) {
        assertThat(hasBounds(writer, stored, declared)).isTrue();
    }

    @Test
    void polarsCountOfNullsInADictionaryIsIgnored() {
        byte[] written = TestFiles.write(
                "optional int32 x;",
                100,
                (group, row) -> {
                    if (row % 2 == 0) {
                        group.add(0, 7);
                    }
                },
                writer -> {});
        byte[] file = TestFiles.withFooter(
                TestFiles.withChunks(
                        written, chunk -> chunk.getMeta_data().getStatistics().setNull_count(100)),
                footer -> footer.setCreated_by("Polars"));
        Reading reading = new Reading(new MemoryFile(file), "x INT");
        assertThat(reading.rows(Comparison.EQUAL.of(reading.column(0), 7).whenTrue()))
                .hasSize(50);
    }

    @Test
    void falseBoundsOfAnyWriterSelectNoRowForRemovalAndAreNoMinimum() {
        byte[] seven = {7, 0, 0, 0};
        byte[] file = TestFiles.withChunks(
                TestFiles.write("required int32 x;", 2, (group, row) -> group.add(0, row == 0 ? -5 : 7), writer -> {}),
                chunk -> chunk.getMeta_data()
                        .setStatistics(new Statistics().setMin_value(seven).setMax_value(seven)));
        Supplier<ParquetFile> opener = () -> ParquetFile.open(new MemoryFile(file), new ScanCounts())
                .with(new ReadOptions(TimeOptions.AS_STORED, true));
        Reading reading = new Reading(opener, "x INT");

        assertThat(reading.rows(Comparison.EQUAL.of(reading.column(0), 7).whenTrue()))
                .containsExactly(List.of(7));
        try (ParquetFile parquet = opener.get();
                FileScan scan =
                        parquet.scan(Field.named("t", reading.type), List.of(), Filter.all(), RowScope.WHOLE_FILE)) {
            assertThat(scan.nextRowGroup()).isTrue();
            assertThat(scan.exactSummary(reading.column(0))).isNull();
        }
    }

    private static boolean hasBounds(String writer, String stored, String declared) {
        byte[] written = TestFiles.write(
                "required " + stored + ";",
                100,
                (group, row) -> {
                    if (stored.startsWith("int64")) {
                        group.add(0, 1L);
                    } else {
                        group.add(0, Binary.fromConstantByteArray(new byte[16]));
                    }
                },
                any -> {});
        MemoryFile file = new MemoryFile(TestFiles.withFooter(written, footer -> footer.setCreated_by(writer)));
        Reading reading = new Reading(file, "x " + declared);
        try (ParquetFile parquet = ParquetFile.open(file, reading.counts)) {
            return parquet.zoneMaps(Field.named("t", reading.type), reading.allColumns())
                            .get(0)
                            .column(reading.column(0))
                            .bounds()
                            .lower()
                    != null;
        }
    }
}
