package io.flinklake.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.api.Binary;
import org.roaringbitmap.RoaringBitmap;

/** Small files of the same rows in each encoding, for fuzzing to start from, and the ways in which they are read. */
public final class SampleFiles {
    static final String COLUMNS =
            "id BIGINT, name STRING, ok BOOLEAN, x DOUBLE, price DECIMAL(20, 2), ts TIMESTAMP(3), tags ARRAY<INT>, pairs MAP<STRING, ROW<a INT>>";
    private static final String SCHEMA = """
            required int64 id; optional binary name (STRING); optional boolean ok; optional double x;
            optional binary price (DECIMAL(20, 2)); optional int64 ts (TIMESTAMP(MICROS, false)); repeated int32 tags;
            optional group pairs (MAP) { repeated group key_value {
              required binary key (STRING); optional group value { optional int32 a; } } }""";
    private static final int ROWS = 24;

    private SampleFiles() {}

    /** Without checksums, so that damage reaches the decoders. */
    static List<byte[]> unchecked() {
        return layouts(false);
    }

    public static List<byte[]> checked() {
        return layouts(true);
    }

    /** The answers to a full scan, two filters and a selection. */
    public static List<Object> read(Supplier<ParquetFile> file) {
        Reading reading = new Reading(file, COLUMNS);
        return List.of(
                reading.rows(),
                reading.rows(Comparison.GREATER.of(reading.column(0), 15L).whenTrue()),
                reading.rows(Filter.in(reading.column(1), ValueSet.of(SortableValue.of("name 3".getBytes(UTF_8))))),
                reading.rows(
                        reading.allColumns(),
                        Filter.all(),
                        RowScope.WHOLE_FILE.selecting(RoaringBitmap.bitmapOf(1, 20))));
    }

    static List<Object> read(byte[] file) {
        return read(() -> ParquetFile.open(new MemoryFile(file), new ScanCounts()));
    }

    private static List<byte[]> layouts(boolean checksums) {
        List<Consumer<ExampleParquetWriter.Builder>> layouts = List.of(
                writer -> writer.withBloomFilterEnabled("name", true).withBloomFilterNDV("name", 5),
                writer -> writer.withDictionaryEncoding(false).withByteStreamSplitEncoding(true),
                writer -> writer.withDictionaryEncoding(false).withWriterVersion(WriterVersion.PARQUET_2_0),
                writer -> writer.withCompressionCodec(CompressionCodecName.ZSTD),
                writer -> writer.withCompressionCodec(CompressionCodecName.SNAPPY)
                        .withWriterVersion(WriterVersion.PARQUET_2_0),
                writer -> writer.withCompressionCodec(CompressionCodecName.LZ4_RAW),
                writer -> writer.withCompressionCodec(CompressionCodecName.GZIP));
        List<byte[]> files = new ArrayList<>();
        for (Consumer<ExampleParquetWriter.Builder> layout : layouts) {
            files.add(TestFiles.write(
                    SCHEMA,
                    ROWS,
                    SampleFiles::fill,
                    layout.andThen(
                            writer -> writer.withPageRowCountLimit(ROWS / 2).withPageWriteChecksumEnabled(checksums))));
        }
        files.add(TestFiles.withoutPageIndexes(files.get(0)));
        files.add(TestFiles.withoutPageIndexes(files.get(2)));
        return files;
    }

    private static void fill(Group group, int row) {
        group.append("id", (long) row);
        if (row % 7 != 6) {
            group.append("name", "name " + row % 5)
                    .append("ok", row % 3 == 0)
                    .append("x", row / 4.0)
                    .append("ts", row * 1234567L)
                    .append(
                            "price",
                            Binary.fromConstantByteArray(
                                    BigInteger.valueOf(row % 4 * 999L).toByteArray()));
            Group pairs = group.addGroup("pairs");
            for (int i = 0; i < row % 3; i++) {
                group.append("tags", i);
                pairs.addGroup("key_value")
                        .append("key", "k" + i)
                        .addGroup("value")
                        .append("a", row);
            }
        }
    }
}
