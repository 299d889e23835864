package io.flinklake.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.Inserts;
import io.flinklake.write.WrittenFile;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A run of long values among short ones, which writers put into a single page, is read in a heap far smaller than it. */
class LongValuesTest {
    private static final int ROWS = 20_000;
    private static final int FIRST_LONG = 10_100;
    private static final int LONG_VALUES = 300;
    private static final int LONG_BYTES = 256 << 10;
    private static final String FIELDS = "id BIGINT, v STRING";

    @TempDir
    Path folder;

    @Test
    void otherWritersFilesAreReadInASmallHeap() throws Exception {
        List<Path> files = List.of(
                write(CompressionCodecName.ZSTD, WriterVersion.PARQUET_1_0, 0),
                write(CompressionCodecName.UNCOMPRESSED, WriterVersion.PARQUET_1_0, 0),
                write(CompressionCodecName.GZIP, WriterVersion.PARQUET_1_0, 0),
                write(CompressionCodecName.LZ4_RAW, WriterVersion.PARQUET_2_0, 0),
                write(CompressionCodecName.SNAPPY, WriterVersion.PARQUET_1_0, Integer.MAX_VALUE));
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Reader.class.getName()));
        files.forEach(file -> command.add(file.toString()));

        Process jvm = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);

        assertThat(jvm.waitFor()).as(output).isZero();
        assertThat(output.lines().filter(line -> line.startsWith("right")))
                .hasSize(files.size())
                .containsOnly("right rows: " + ROWS + ", found by value: [" + (FIRST_LONG + 7) + "]");
    }

    @Test
    void ourOwnPagesHoldOnlyAFewOfThem() throws Exception {
        List<RowData> rows = LongStream.range(0, ROWS)
                .<RowData>mapToObj(id -> GenericRowData.of(id, StringData.fromString(value(id))))
                .toList();
        WrittenFile written =
                Inserts.write(Inserts.plan(folder, FIELDS, Map.of()), rows).get(0);

        int largest = 0;
        try (ParquetFileReader file = ParquetFileReader.open(new LocalInputFile(Inserts.path(written)))) {
            ColumnDescriptor column =
                    file.getFileMetaData().getSchema().getColumns().get(1);
            for (PageReadStore group = file.readNextRowGroup(); group != null; group = file.readNextRowGroup()) {
                PageReader pages = group.getPageReader(column);
                for (DataPage page = pages.readPage(); page != null; page = pages.readPage()) {
                    largest = Math.max(largest, page.getUncompressedSize());
                }
            }
        }
        assertThat(largest).isBetween(LONG_BYTES, 10 * LONG_BYTES);
    }

    /** Reads each file, and prints how many rows have their right value. */
    static final class Reader {
        public static void main(String[] files) {
            RowType type = Inserts.row(FIELDS);
            Field table = Field.named("t", type);
            Filter oneValue = Filter.in(
                    ColumnRef.of(type, 1),
                    ValueSet.of(SortableValue.of(value(FIRST_LONG + 7).getBytes(UTF_8))));
            for (String name : files) {
                try (ParquetFile file = InputFileSource.open(
                                new FlinkFileIO(), name, new File(name).length(), new ScanCounts());
                        FileScan scan = file.scan(table, ColumnRef.all(type), Filter.all(), RowScope.WHOLE_FILE)) {
                    long right = 0;
                    for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                        VectorRow row = new VectorRow(batch.columns());
                        for (int i = 0; i < batch.size(); i++) {
                            right += row.at(i).getString(1).toString().equals(value(row.getLong(0))) ? 1 : 0;
                        }
                    }
                    int[] found = file.scan(table, List.of(), oneValue, RowScope.WHOLE_FILE)
                            .drainPositions()
                            .toArray();
                    System.out.println("right rows: " + right + ", found by value: " + Arrays.toString(found));
                }
            }
        }
    }

    private Path write(CompressionCodecName codec, WriterVersion version, int dictionaryBytes) throws IOException {
        Path path = folder.resolve(codec + ".parquet");
        MessageType schema =
                MessageTypeParser.parseMessageType("message t { required int64 id; optional binary v (STRING); }");
        try (ParquetWriter<Group> writer = ExampleParquetWriter.builder(new LocalOutputFile(path))
                .withType(schema)
                .withCompressionCodec(codec)
                .withWriterVersion(version)
                .withDictionaryEncoding(dictionaryBytes > 0)
                .withDictionaryPageSize(Math.max(1024, dictionaryBytes))
                .withMinRowCountForPageSizeCheck(10_000)
                .build()) {
            for (long id = 0; id < ROWS; id++) {
                writer.write(new SimpleGroup(schema).append("id", id).append("v", value(id)));
            }
        }
        return path;
    }

    private static String value(long id) {
        return (id >= FIRST_LONG && id < FIRST_LONG + LONG_VALUES ? "x".repeat(LONG_BYTES) : "") + id;
    }
}
