package io.flinklake.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.io.LocalInputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableWriterTest {
    @TempDir
    Path table;

    @ParameterizedTest
    @CsvSource({"zstd,ZSTD", "snappy,SNAPPY", "GZIP,GZIP", "lz4,LZ4_RAW", "none,UNCOMPRESSED"})
    void duckDbAndIcebergReadEveryCodec(String option, String codec) throws Exception {
        List<GenericRowData> rows = IntStream.range(0, 5000)
                .mapToObj(i -> GenericRowData.of((long) i, StringData.fromString("v" + i % 7), i / 2.0))
                .toList();
        WritePlan plan =
                Inserts.plan(table, "id BIGINT, s STRING, d DOUBLE", Map.of("write.parquet.compression-codec", option));

        Path file = Inserts.path(Inserts.insert(plan, rows).get(0));

        assertThat(duckDb("SELECT count(*) FROM '%s' WHERE s = 'v' || (id %% 7) AND d = id / 2", file))
                .containsExactly("5000");
        assertThat(duckDb("SELECT DISTINCT compression FROM parquet_metadata('%s')", file))
                .containsExactly(codec);
        assertThat(Inserts.readIds(table)).hasSize(5000).doesNotHaveDuplicates();
    }

    @Test
    void pagesHoldAThousandRowsWithIndexesAndChecksums() throws Exception {
        WrittenFile file =
                write("id BIGINT", Map.of("write.parquet.row-group-row-limit", "3000"), Inserts.ids(0, 5000));

        try (ParquetFileReader reader = open(file)) {
            List<BlockMetaData> groups = reader.getRowGroups();
            assertThat(groups).extracting(BlockMetaData::getRowCount).containsExactly(3000L, 2000L);
            assertThat(file.splitOffsets()).containsExactly(4L, groups.get(1).getStartingPos());
            assertThat(file.bytes()).isEqualTo(Files.size(Inserts.path(file)));
            ColumnChunkMetaData chunk = groups.get(0).getColumns().get(0);
            assertThat(reader.readColumnIndex(chunk).getMinValues())
                    .extracting(bound -> bound.order(ByteOrder.LITTLE_ENDIAN).getLong(0))
                    .containsExactly(0L, 1024L, 2048L);
            OffsetIndex pages = reader.readOffsetIndex(chunk);
            try (var in = Files.newInputStream(Inserts.path(file))) {
                in.skipNBytes(pages.getOffset(2));
                assertThat(Util.readPageHeader(in).isSetCrc()).isTrue();
            }
        }
    }

    @Test
    void bloomFiltersAreWhereAskedForAndSizedToTheData() throws Exception {
        List<GenericRowData> rows = IntStream.range(0, 2000)
                .mapToObj(i -> GenericRowData.of(GenericRowData.of(2L * i), (long) i, true))
                .toList();
        Map<String, String> filters = Map.of(
                "write.parquet.bloom-filter-enabled.column.r.an id", "true",
                "write.parquet.bloom-filter-enabled.column.flag", "true");

        try (ParquetFileReader reader = open(write("r ROW<`an id` BIGINT>, n BIGINT, flag BOOLEAN", filters, rows))) {
            List<ColumnChunkMetaData> chunks = reader.getRowGroups().get(0).getColumns();
            BloomFilter filter = reader.readBloomFilter(chunks.get(0));
            assertThat(IntStream.range(0, 2000)).allMatch(i -> filter.findHash(filter.hash(2L * i)));
            assertThat(IntStream.range(0, 2000).filter(i -> filter.findHash(filter.hash(2L * i + 1))))
                    .hasSizeLessThan(40);
            assertThat(filter.getBitsetSize()).isLessThanOrEqualTo(64 << 10);
            assertThat(reader.readBloomFilter(chunks.get(1))).isNull();
            assertThat(reader.readBloomFilter(chunks.get(2))).isNull();
        }
    }

    @Test
    void smallPagesDoNotCostAColumnItsDictionary() throws Exception {
        Random random = new Random(3);
        long[] few = random.longs(8000).toArray();
        List<GenericRowData> rows = IntStream.range(0, 100_000)
                .mapToObj(i -> GenericRowData.of(few[random.nextInt(few.length)], random.nextLong(), null))
                .toList();

        try (ParquetFileReader reader = open(write("few BIGINT, many BIGINT, nothing STRING", Map.of(), rows))) {
            List<ColumnChunkMetaData> chunks = reader.getRowGroups().get(0).getColumns();
            assertThat(chunks.get(0).getEncodingStats().hasNonDictionaryEncodedPages())
                    .isFalse();
            assertThat(chunks.get(1).hasDictionaryPage()).isFalse();
            assertThat(chunks.get(2).getEncodingStats().hasDictionaryEncodedPages())
                    .isFalse();
        }
    }

    @Test
    void filesEndNearTheTargetSize() throws Exception {
        List<GenericRowData> rows =
                new Random(4).longs(300_000).mapToObj(GenericRowData::of).toList();
        Map<String, String> sizes =
                Map.of("write.target-file-size-bytes", "500000", "write.parquet.row-group-size-bytes", "200000");

        List<WrittenFile> files = Inserts.insert(Inserts.plan(table, "id BIGINT", sizes), rows);

        assertThat(files).hasSize(5);
        assertThat(files.subList(0, 4)).allSatisfy(file -> {
            assertThat(file.bytes()).isBetween(450_000L, 525_000L);
            assertThat(file.splitOffsets()).hasSize(3);
        });
        assertThat(Inserts.readIds(table))
                .isEqualTo(rows.stream().map(row -> row.getLong(0)).sorted().toList());
    }

    @Test
    void metricsCountNullsAndNansAndBoundTheRest() throws Exception {
        List<RowData> rows = List.of(
                GenericRowData.of(Double.NaN, StringData.fromString("z".repeat(20)), GenericRowData.of(Float.NaN)),
                GenericRowData.of(0.0, StringData.fromString("b"), null),
                GenericRowData.of(null, null, null),
                GenericRowData.of(2.5, StringData.fromString("c"), null));

        Metrics metrics = write(
                        "d DOUBLE, s STRING, r ROW<f FLOAT NOT NULL>",
                        Map.of("write.parquet.row-group-row-limit", "2"),
                        rows)
                .metrics();

        assertThat(metrics.recordCount()).isEqualTo(4);
        assertThat(metrics.valueCounts()).isEqualTo(Map.of(1, 4L, 2, 4L, 4, 4L));
        assertThat(metrics.nullValueCounts()).isEqualTo(Map.of(1, 1L, 2, 1L, 4, 3L));
        assertThat(metrics.nanValueCounts()).isEqualTo(Map.of(1, 1L, 4, 1L));
        Type real = Types.DoubleType.get();
        Type text = Types.StringType.get();
        assertThat(metrics.lowerBounds())
                .isEqualTo(Map.of(1, Conversions.toByteBuffer(real, 0.0), 2, Conversions.toByteBuffer(text, "b")));
        assertThat(metrics.upperBounds())
                .isEqualTo(Map.of(
                        1,
                        Conversions.toByteBuffer(real, 2.5),
                        2,
                        Conversions.toByteBuffer(text, "z".repeat(15) + "{")));
    }

    @Test
    void aNanIsNotPrunedAwayByAnotherReader() throws Exception {
        List<GenericRowData> rows = Stream.of(3.0, Double.NaN, 4.0, 5.0)
                .map(d -> GenericRowData.of(1L, d))
                .toList();

        Path file = Inserts.path(write("id BIGINT, d DOUBLE", Map.of("write.parquet.row-group-row-limit", "2"), rows));

        assertThat(duckDb("SELECT d FROM '%s' WHERE d <> 3", file)).containsExactly("NaN", "4.0", "5.0");
        assertThat(duckDb("SELECT stats_max_value FROM parquet_metadata('%s')", file))
                .containsExactly("1", null, "1", "5.0");
    }

    @Test
    void filesCanHoldRowLineage() throws Exception {
        Schema schema = MetadataColumns.schemaWithRowLineage(
                new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())));
        FileLayout layout = new FileLayout(
                schema,
                SchemaBinder.forWriting("t", Inserts.row("id BIGINT, _row_id BIGINT"), schema),
                Set.of(),
                PartitionSpec.unpartitioned(),
                SortOrder.unsorted(),
                Map.of());

        try (TableWriter writer = new TableWriter(layout, new FlinkFileIO(), "file:" + table)) {
            writer.write(GenericRowData.of(1L, 77L));
            Path file = Inserts.path(writer.complete().get(0));
            assertThat(duckDb("SELECT _row_id FROM '%s' WHERE _last_updated_sequence_number IS NULL", file))
                    .containsExactly("77");
            assertThat(duckDb("SELECT field_id FROM parquet_schema('%s') WHERE name = '_row_id'", file))
                    .containsExactly(String.valueOf(MetadataColumns.ROW_ID.fieldId()));
        }
    }

    @Test
    void aFailedWriterLeavesNoFile() {
        List<RowData> rows = new ArrayList<>(Inserts.ids(0, 10));
        rows.add(new GenericRowData(1));

        assertThatThrownBy(() -> write("id BIGINT NOT NULL", Map.of("write.target-file-size-bytes", "20"), rows))
                .hasMessageContaining("Cannot write NULL to column 'id': it is required");
        assertThat(table.resolve("data")).isEmptyDirectory();
    }

    private WrittenFile write(String fields, Map<String, String> properties, List<? extends RowData> rows)
            throws IOException {
        List<WrittenFile> files = Inserts.write(Inserts.plan(table, fields, properties), rows);
        assertThat(files).hasSize(1);
        return files.get(0);
    }

    private static ParquetFileReader open(WrittenFile file) throws IOException {
        return ParquetFileReader.open(
                new LocalInputFile(Inserts.path(file)),
                ParquetReadOptions.builder().build());
    }

    private static List<String> duckDb(String query, Path file) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                ResultSet result = connection.createStatement().executeQuery(query.formatted(file))) {
            List<String> values = new ArrayList<>();
            while (result.next()) {
                values.add(result.getString(1));
            }
            return values;
        }
    }
}
