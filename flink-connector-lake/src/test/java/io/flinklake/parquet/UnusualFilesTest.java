package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** Layouts and types that today's parquet-java does not write by itself, but others do. */
class UnusualFilesTest {
    @TempDir
    Path folder;

    @Test
    void aListMayRunOverSeveralPages() throws IOException {
        // Rows: [0], [1, 2, 3, 4, 5, 6], [7, 8], [9]; the second page lies wholly inside a row.
        byte[] file = repeatedInts(4, CompressionCodecName.UNCOMPRESSED, "001", "11", "110", "10");
        Reading reading = new Reading(new MemoryFile(file), "x ARRAY<INT>");
        List<List<Integer>> rows = List.of(List.of(0), List.of(1, 2, 3, 4, 5, 6), List.of(7, 8), List.of(9));
        for (int wanted = 1; wanted < 16; wanted++) {
            int[] positions = BitSet.valueOf(new long[] {wanted}).stream().toArray();
            RowScope scope = RowScope.WHOLE_FILE.selecting(RoaringBitmap.bitmapOf(positions));
            assertThat(reading.rows(reading.allColumns(), Filter.all(), scope).values())
                    .containsExactlyElementsOf(Arrays.stream(positions)
                            .mapToObj(row -> List.<Object>of(rows.get(row)))
                            .toList());
        }
    }

    @Test
    void brotliIsRead() throws IOException {
        byte[] file = repeatedInts(2, CompressionCodecName.BROTLI, "010");
        assertThat(new Reading(new MemoryFile(file), "x ARRAY<INT>").rows()).hasToString("[[[0, 1]], [[2]]]");
    }

    @Test
    void rowsAreCountedInRowGroupsAndNotInTheFooter() {
        byte[] file = TestFiles.write("required int32 x;", 3, (group, row) -> group.add(0, row), writer -> {});
        byte[] miscounted = TestFiles.withFooter(file, footer -> footer.setNum_rows(0));
        assertThat(new Reading(new MemoryFile(miscounted), "x INT").rows()).hasSize(3);
    }

    @Test
    void olderListLayoutsAreLists() {
        byte[] file = TestFiles.write(
                """
                optional group two (LIST) { repeated int32 element; }
                optional group avro (LIST) { repeated group array { required int32 n; } }
                repeated group bare { repeated int32 n; }""",
                1,
                (group, row) -> {
                    group.addGroup("two").append("element", 1).append("element", 2);
                    group.addGroup("avro").addGroup(0).add(0, 3);
                    group.addGroup("bare");
                    group.addGroup("bare").add(0, 4);
                },
                writer -> {});
        assertThat(new Reading(
                                new MemoryFile(file),
                                "two ARRAY<INT>, avro ARRAY<ROW<n INT>>, bare ARRAY<ROW<n ARRAY<INT>>>")
                        .rows())
                .hasToString("[[[1, 2], [[3]], [[[]], [[4]]]]]");
    }

    @Test
    void halvesIntervalsAndMultisetsAreRead() {
        byte[] file = TestFiles.write(
                """
                required fixed_len_byte_array(2) half (FLOAT16);
                required fixed_len_byte_array(12) span (INTERVAL);
                required group bag (MAP) { repeated group key_value { required binary key (STRING); required int32 value; } }""",
                1,
                (group, row) -> {
                    group.add("half", Binary.fromConstantByteArray(new byte[] {0, (byte) 0xc1}));
                    group.add("span", Binary.fromConstantByteArray(new byte[] {0, 0, 0, 0, 2, 0, 0, 0, 5, 0, 0, 0}));
                    group.addGroup("bag").addGroup(0).append("key", "k").append("value", 3);
                },
                writer -> {});
        assertThat(new Reading(new MemoryFile(file), "half FLOAT, span INTERVAL DAY TO SECOND(3), bag MULTISET<STRING>")
                        .rows())
                .hasToString("[[-2.5, 172800005, [[k, 3]]]]");
    }

    @Test
    void aMissingFieldIsNullOrItsDefaultExceptInANullRow() {
        byte[] file = TestFiles.write(
                "optional group who { optional int32 other; }",
                2,
                (group, row) -> {
                    if (row == 1) {
                        group.addGroup(0);
                    }
                },
                writer -> {});
        Reading reading = new Reading(new MemoryFile(file), "who ROW<age INT>, absent ARRAY<INT>");
        assertThat(reading.rows()).hasToString("[[null, null], [[null], null]]");

        Field table = Field.named("t", reading.type);
        Field who = table.children().get(0);
        Field defaulted = table.withChildren(
                List.of(who.withChildren(List.of(who.children().get(0).withFallback(SortableValue.of(7))))));
        Filter isSeven = Filter.in(reading.column(0, 0), ValueSet.of(SortableValue.of(7)));
        try (ParquetFile parquet = ParquetFile.open(new MemoryFile(file), reading.counts);
                FileScan scan = parquet.scan(defaulted, List.of(), isSeven, RowScope.WHOLE_FILE)) {
            Batch batch = scan.next();
            assertThat(batch.size()).isEqualTo(1);
            assertThat(batch.position(0)).isEqualTo(1);
        }
    }

    @Test
    void largeValuesComeInSmallBatches() {
        byte[] file = TestFiles.write(
                "required binary x;",
                64,
                (group, row) -> group.add(0, row + "x".repeat(1 << 18)),
                writer -> writer.withDictionaryEncoding(false));
        Reading reading = new Reading(new MemoryFile(file), "x STRING");
        try (ParquetFile parquet = ParquetFile.open(new MemoryFile(file), reading.counts);
                FileScan scan = parquet.scan(
                        Field.named("t", reading.type), reading.allColumns(), Filter.all(), RowScope.WHOLE_FILE)) {
            assertThat(scan.next().size()).isBetween(1, 8);
            assertThat(reading.counts.get(ScanCounts.Kind.BYTES_READ)).isLessThan(file.length / 4);
        }
    }

    /** One page for each string of repetition levels, in the deprecated bit packing. Values count up from 0. */
    @SuppressWarnings("deprecation")
    private byte[] repeatedInts(int rows, CompressionCodecName codec, String... pages) throws IOException {
        MessageType schema = MessageTypeParser.parseMessageType("message m { repeated int32 x; }");
        ColumnDescriptor column = schema.getColumns().get(0);
        Path file = folder.resolve("crafted.parquet");
        ParquetFileWriter writer = new ParquetFileWriter(
                new LocalOutputFile(file), schema, ParquetFileWriter.Mode.CREATE, 1 << 20, 0, 64, 64, false);
        writer.start();
        writer.startBlock(rows);
        writer.startColumn(column, String.join("", pages).length(), codec);
        int value = 0;
        for (String levels : pages) {
            ByteBuffer page = ByteBuffer.allocate(2 + 4 * levels.length()).order(ByteOrder.LITTLE_ENDIAN);
            page.put((byte) (Integer.parseInt(levels, 2) << (8 - levels.length())))
                    .put((byte) 0xff);
            while (page.hasRemaining()) {
                page.putInt(value++);
            }
            byte[] body = codec == CompressionCodecName.BROTLI ? asBrotli(page.array()) : page.array();
            writer.writeDataPage(
                    levels.length(),
                    page.capacity(),
                    BytesInput.from(body),
                    Statistics.createStats(column.getPrimitiveType()),
                    Encoding.BIT_PACKED,
                    Encoding.BIT_PACKED,
                    Encoding.PLAIN);
        }
        writer.endColumn();
        writer.endBlock();
        writer.end(Map.of());
        return Files.readAllBytes(file);
    }

    /** A Brotli stream of one stored block, then an empty last one. */
    private static byte[] asBrotli(byte[] bytes) {
        int header = (bytes.length - 1) << 4 | 1 << 20;
        return ByteBuffer.allocate(bytes.length + 4)
                .put(new byte[] {(byte) header, (byte) (header >> 8), (byte) (header >> 16)})
                .put(bytes)
                .put((byte) 3)
                .array();
    }
}
