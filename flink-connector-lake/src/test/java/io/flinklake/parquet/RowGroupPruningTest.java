package io.flinklake.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ColumnSummary;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import io.flinklake.value.SortableValue;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of evidence skips row groups by itself, and none is trusted further than it holds. */
class RowGroupPruningTest {
    private static final Consumer<ExampleParquetWriter.Builder> PLAIN =
            writer -> writer.withRowGroupRowCountLimit(100).withDictionaryEncoding(false);

    static Stream<Primitive> orderedTypes() {
        return Primitive.ALL.stream().filter(type -> !type.stored().startsWith("int96"));
    }

    @ParameterizedTest
    @MethodSource("orderedTypes")
    void boundsSkipRowGroupsOfEveryOrderedType(Primitive type) {
        byte[] file = TestFiles.write(
                "required " + type.stored().formatted("x") + ";",
                200,
                (group, row) -> type.writer().add(group, 0, row < 100 ? -900 : 900),
                PLAIN);
        Reading reading = new Reading(new MemoryFile(file), "x " + type.declared());
        Object value = type.value().apply(900);
        Filter filter = Comparison.EQUAL
                .of(reading.column(0), type.literal().apply(value))
                .whenTrue();

        assertThat(reading.rows(filter)).hasSize(100).containsOnly(List.of(value));
        assertThat(reading.counts.get(ScanCounts.Kind.ROW_GROUPS_SKIPPED)).isEqualTo(1);
    }

    @Test
    void nullCountsSkipRowGroupsButAMissingOneDoesNot() {
        byte[] file = TestFiles.write(
                "optional int32 x;",
                300,
                (group, row) -> {
                    if (row != 150) {
                        group.add(0, row);
                    }
                },
                PLAIN);
        assertThat(skipped(file, "x INT", Filter::isNull, 1)).isEqualTo(2);
        byte[] uncounted = TestFiles.withChunks(
                file, chunk -> chunk.getMeta_data().getStatistics().unsetNull_count());
        assertThat(skipped(uncounted, "x INT", Filter::isNull, 1)).isZero();
    }

    @Test
    void bloomFiltersSkipRowGroups() {
        BiConsumer<Group, Integer> interleaved = (group, row) -> group.add(0, "v" + (row % 100 * 3 + row / 100));
        Function<ColumnRef, Filter> filter = x -> Comparison.EQUAL.of(x, "v151").whenTrue();
        String schema = "required binary x (STRING);";
        assertThat(skipped(TestFiles.write(schema, 300, interleaved, PLAIN), "x STRING", filter, 1))
                .isZero();
        byte[] file =
                TestFiles.write(schema, 300, interleaved, PLAIN.andThen(writer -> writer.withBloomFilterEnabled(true)));
        assertThat(skipped(file, "x STRING", filter, 1)).isEqualTo(2);
    }

    @Test
    void aBloomFilterIsAskedForBothZeros() {
        byte[] file = TestFiles.write(
                "required double x;",
                200,
                (group, row) -> group.add(0, row == 7 ? -0.0 : row % 2 == 0 ? -1.0 : 1.0),
                PLAIN.andThen(writer -> writer.withBloomFilterEnabled(true)));
        assertThat(skipped(file, "x DOUBLE", x -> Comparison.EQUAL.of(x, 0.0).whenTrue(), 1))
                .isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void dictionariesSkipRowGroupsUnlessTheWriterFellBack(boolean footerCountsEncodings) {
        byte[] written = TestFiles.write(
                "required int64 x;",
                2000,
                (group, row) -> group.add(0, row < 1500 ? row % 2 * 9000L : row),
                writer -> writer.withRowGroupRowCountLimit(1000)
                        .withPageRowCountLimit(50)
                        .withDictionaryPageSize(200));
        byte[] file = TestFiles.withChunks(TestFiles.withoutPageIndexes(written), chunk -> {
            if (!footerCountsEncodings) {
                chunk.getMeta_data().unsetEncoding_stats();
            }
        });
        assertThat(skipped(file, "x BIGINT", x -> Comparison.EQUAL.of(x, 1999).whenTrue(), 1))
                .isEqualTo(1);
    }

    @Test
    void oldBoundsOfStringsAreSignedAndSoIgnored() {
        byte[] written = TestFiles.write(
                "required binary x (STRING);",
                3,
                (group, row) -> group.add(0, List.of("a", "b", "é").get(row)),
                PLAIN);
        Statistics signed = new Statistics().setMin("é".getBytes(UTF_8)).setMax("é".getBytes(UTF_8));
        byte[] file =
                TestFiles.withChunks(written, chunk -> chunk.getMeta_data().setStatistics(signed));
        assertThat(skipped(file, "x STRING", x -> Comparison.EQUAL.of(x, "a").whenTrue(), 1))
                .isZero();
    }

    @Test
    void boundsFromAWriterKnownToSpoilThemAreIgnored() {
        byte[] written = TestFiles.write("required binary x (STRING);", 1, (group, row) -> group.add(0, "a"), PLAIN);
        Statistics spoilt = new Statistics().setMin_value(new byte[] {'y'}).setMax_value(new byte[] {'z'});
        byte[] file = TestFiles.withFooter(
                TestFiles.withChunks(written, chunk -> chunk.getMeta_data().setStatistics(spoilt)),
                footer -> footer.setCreated_by("parquet-mr version 1.6.0 (build abc)"));
        assertThat(skipped(file, "x STRING", x -> Comparison.EQUAL.of(x, "a").whenTrue(), 1))
                .isZero();
    }

    @Test
    void aShortenedBoundIsNoMinimum() {
        byte[] written = TestFiles.write(
                "required binary s (STRING); optional int32 n;",
                2,
                (group, row) -> group.append("s", "long text " + row).append("n", row + 5),
                PLAIN.andThen(writer -> writer.withStatisticsTruncateLength(3)));
        byte[] file = TestFiles.withFooter(
                written,
                footer ->
                        footer.addToKey_value_metadata(new KeyValue(Footer.OWN_FILE).setValue(footer.getCreated_by())));
        Reading reading = new Reading(new MemoryFile(file), "s STRING, n INT");
        try (ParquetFile parquet = ParquetFile.open(new MemoryFile(file), reading.counts);
                FileScan scan =
                        parquet.scan(Field.named("t", reading.type), List.of(), Filter.all(), RowScope.WHOLE_FILE)) {
            assertThat(scan.nextRowGroup()).isTrue();
            assertThat(scan.exactSummary(reading.column(0))).isNull();
            assertThat(scan.exactSummary(reading.column(1)))
                    .isEqualTo(new ColumnSummary(2, SortableValue.of(5), SortableValue.of(6)));
        }
    }

    private static long skipped(byte[] file, String columns, Function<ColumnRef, Filter> filter, int expectedRows) {
        Reading reading = new Reading(new MemoryFile(file), columns);
        assertThat(reading.rows(filter.apply(reading.column(0)))).hasSize(expectedRows);
        return reading.counts.get(ScanCounts.Kind.ROW_GROUPS_SKIPPED);
    }
}
