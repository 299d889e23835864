package io.flinklake.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.flinklake.parquet.io.ByteSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Consumer;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A size that is too large, or false, is refused before any room is made for it. */
class LimitsTest {
    private static final String COLUMNS = "tags ARRAY<STRING>";
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    @Test
    void aHugeFooter() {
        byte[] trailer = ByteBuffer.allocate(8)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(300 << 20)
                .put("PAR1".getBytes(US_ASCII))
                .array();
        assertRefused(new Sparse(new byte[0], trailer), "314572800 bytes in its footer", "limit is 268435456");
    }

    @Test
    void aHugePage() throws IOException {
        assertRefused(
                withHeader(
                        file(CompressionCodecName.ZSTD, "a"), header -> header.setUncompressed_page_size(1500 << 20)),
                "not of the size that its header gives",
                "`tags");
    }

    @ParameterizedTest
    @EnumSource(names = {"UNCOMPRESSED", "SNAPPY", "LZ4_RAW", "GZIP", "ZSTD"})
    void aFalseSizeWithinTheLimit(CompressionCodecName codec) throws IOException {
        assertRefused(
                withHeader(file(codec, "a"), header -> header.setUncompressed_page_size(200 << 20)),
                "not of the size that its header gives");
    }

    @ParameterizedTest
    @EnumSource(names = {"SNAPPY", "LZ4_RAW", "GZIP", "ZSTD"})
    void aLargePageThatCompressesWellIsRead(CompressionCodecName codec) {
        String text = "x".repeat(20 << 20);
        assertThat(new Reading(new MemoryFile(file(codec, text)), COLUMNS)
                        .rows()
                        .equals(List.of(List.of(List.of(text)))))
                .isTrue();
    }

    @Test
    void aPageThatIsLongerThanItsColumn() throws IOException {
        assertRefused(
                withHeader(file(CompressionCodecName.ZSTD, "a"), header -> header.setCompressed_page_size(200 << 20)),
                "larger than its column");
    }

    @Test
    void aFalseCountOfValues() throws IOException {
        assertRefused(
                withHeader(
                        file(CompressionCodecName.ZSTD, "a"),
                        header -> header.getData_page_header().setNum_values(100_000_000)),
                "more values than its column");
    }

    @Test
    void aFalseCountOfDictionaryEntries() throws IOException {
        byte[] file = TestFiles.withoutPageIndexes(TestFiles.write(
                "repeated binary tags (STRING);",
                1,
                (group, row) -> {
                    for (int i = 0; i < 3; i++) {
                        group.append("tags", "x".repeat(4 << 20));
                    }
                },
                writer -> writer.withCompressionCodec(CompressionCodecName.ZSTD).withDictionaryPageSize(8 << 20)));
        assertRefused(
                withHeader(file, header -> header.getDictionary_page_header().setNum_values(30_000_000)),
                "more entries than");
    }

    @Test
    void aFalseCountOfRows() {
        assertRefused(
                new MemoryFile(TestFiles.withFooter(
                        file(CompressionCodecName.ZSTD, "a"),
                        footer -> footer.getRow_groups().get(0).setNum_rows(1_000_000_000))),
                "more rows than values");
    }

    @Test
    void deepNesting() {
        String schema = "optional group g { ".repeat(500) + "optional int32 leaf; " + "} ".repeat(500);
        assertRefused(
                new MemoryFile(TestFiles.write(schema, 1, (group, row) -> {}, writer -> {})),
                "nested more than 500 deep");
    }

    private static void assertRefused(ByteSource file, String... phrases) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        assertThatThrownBy(() -> new Reading(file, COLUMNS).rows())
                .hasMessageContaining(file.name())
                .hasMessageContainingAll(phrases);
        assertThat(THREADS.getCurrentThreadAllocatedBytes() - before).isLessThan(32 << 20);
    }

    private static byte[] file(CompressionCodecName codec, String value) {
        return TestFiles.withoutPageIndexes(TestFiles.write(
                "repeated binary tags (STRING);",
                1,
                (group, row) -> group.append("tags", value),
                writer -> writer.withCompressionCodec(codec).withDictionaryEncoding(false)));
    }

    private static ByteSource withHeader(byte[] file, Consumer<PageHeader> change) throws IOException {
        InputStream rest = TestFiles.from(file, 4);
        PageHeader header = Util.readPageHeader(rest);
        change.accept(header);
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        head.write(file, 0, 4);
        Util.writePageHeader(header, head);
        rest.transferTo(head);
        return new Sparse(head.toByteArray(), file);
    }

    /** Four gigabytes, with zeros between the two ends. */
    private record Sparse(byte[] head, byte[] tail) implements ByteSource {
        @Override
        public String name() {
            return "sparse.parquet";
        }

        @Override
        public long length() {
            return 4L << 30;
        }

        @Override
        public void readFully(long offset, byte[] into, int at, int count) {
            for (int i = 0; i < count; i++) {
                long inTail = offset + i - length() + tail.length;
                into[at + i] = offset + i < head.length ? head[(int) offset + i] : inTail >= 0 ? tail[(int) inTail] : 0;
            }
        }

        @Override
        public void close() {}
    }
}
