package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Comparison;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.JulianFields;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.format.KeyValue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Times that Flink and Spark stored through {@code java.sql.Timestamp} are read as the clock times that they wrote. */
class LegacyTimesTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    /** Clock times in Berlin, with the instants that {@code java.sql.Timestamp} gives them. */
    private static final Map<String, String> INSTANTS = new TreeMap<>(Map.of(
            "1000-01-01T12:00:00.123456", "1000-01-06T11:00:00.123456Z",
            "1880-06-01T12:00:00.5", "1880-06-01T11:00:00.5Z",
            "2024-01-01T00:30", "2023-12-31T23:30:00Z",
            "2024-07-01T00:30", "2024-06-30T22:30:00Z"));

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void flinksLocalTimesAreReadInTheSessionsZone(boolean dictionary) {
        Reading reading = read(int96(dictionary), new TimeOptions(TimeOptions.OldCalendar.CONVERT, BERLIN, true));
        List<LocalDateTime> clock =
                INSTANTS.keySet().stream().map(LocalDateTime::parse).toList();

        assertThat(reading.rows()).hasSize(400).extracting(row -> row.get(0)).hasSameElementsAs(clock);
        assertThat(reading.rows(
                        Comparison.EQUAL.of(reading.column(0), clock.get(3)).whenTrue()))
                .hasSize(100);
    }

    @ParameterizedTest
    @CsvSource({"2.4.8, writer.model.name", "3.0.1, writer.model.name", "3.5.0, org.apache.spark.legacyINT96"})
    void sparksLegacyInstantsKeepTheirClockTime(String version, String key) {
        byte[] file = TestFiles.withFooter(
                int96(true),
                footer -> footer.setKey_value_metadata(List.of(
                        new KeyValue("org.apache.spark.version").setValue(version),
                        new KeyValue("org.apache.spark.timeZone").setValue(BERLIN.getId()),
                        new KeyValue(key))));
        List<LocalDateTime> inUtc = INSTANTS.keySet().stream()
                .map(clock -> LocalDateTime.ofInstant(
                        LocalDateTime.parse(clock).atZone(BERLIN).toInstant(), ZoneOffset.UTC))
                .toList();

        assertThat(read(file, new TimeOptions(TimeOptions.OldCalendar.CONVERT, ZoneOffset.UTC, false))
                        .rows())
                .extracting(row -> row.get(0))
                .hasSameElementsAs(inUtc);
    }

    private static Reading read(byte[] file, TimeOptions times) {
        return new Reading(
                () -> ParquetFile.open(new MemoryFile(file), new ScanCounts()).with(new ReadOptions(times, false)),
                "x TIMESTAMP(6)");
    }

    private static byte[] int96(boolean dictionary) {
        List<Instant> instants = INSTANTS.values().stream().map(Instant::parse).toList();
        return TestFiles.write(
                "optional int96 x;",
                400,
                (group, row) -> {
                    LocalDateTime utc = LocalDateTime.ofInstant(instants.get(row % 4), ZoneOffset.UTC);
                    group.add(
                            0,
                            new NanoTime(
                                    (int) utc.getLong(JulianFields.JULIAN_DAY),
                                    utc.toLocalTime().toNanoOfDay()));
                },
                writer -> writer.withDictionaryEncoding(dictionary));
    }
}
