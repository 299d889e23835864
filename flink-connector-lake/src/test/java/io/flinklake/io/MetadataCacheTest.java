package io.flinklake.io;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.function.LongUnaryOperator;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.example.data.simple.SimpleGroupFactory;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetadataCacheTest {
    private static final RowType TABLE = RowType.of(new LogicalType[] {new BigIntType()}, new String[] {"id"});
    private static final int ROWS = 4000;
    private static final long SETTLED_MS = 2100;

    @TempDir
    Path folder;

    private ScanCounts counts;

    /** The two files have one size, one date and one footer, and differ only in their pages and the index of those. */
    @Test
    void metadataIsReadOnceAndNeverServedForAReplacedFile() throws Exception {
        Path file = write("rising", row -> row);
        Path other = write("falling", row -> ROWS - 1 - row);
        assertThat(Files.size(other)).isEqualTo(Files.size(file));
        Thread.sleep(SETTLED_MS);

        assertThat(positionOfSeven(file)).isEqualTo(7);
        long cold = counts.get(ScanCounts.Kind.BYTES_READ);
        assertThat(positionOfSeven(file)).isEqualTo(7);
        assertThat(counts.get(ScanCounts.Kind.BYTES_READ)).isLessThan(1000).isLessThan(cold / 5);

        byte[] original = Files.readAllBytes(file);
        overwrite(file, Files.readAllBytes(other));
        assertThat(positionOfSeven(file)).isEqualTo(ROWS - 8);
        overwrite(file, original);
        assertThat(positionOfSeven(file)).isEqualTo(7);
        overwrite(file, Files.readAllBytes(other));
        Thread.sleep(SETTLED_MS);
        assertThat(positionOfSeven(file)).isEqualTo(ROWS - 8);
    }

    private static void overwrite(Path file, byte[] bytes) throws IOException {
        FileTime date = Files.getLastModifiedTime(file);
        Files.write(file, bytes);
        Files.setLastModifiedTime(file, date);
    }

    private long positionOfSeven(Path file) throws IOException {
        counts = new ScanCounts();
        Filter seven = Filter.in(ColumnRef.of(TABLE, 0), ValueSet.of(SortableValue.of(7)));
        try (ParquetFile open = InputFileSource.open(new FlinkFileIO(), file.toString(), Files.size(file), counts);
                FileScan scan = open.scan(Field.named("", TABLE), ColumnRef.all(TABLE), seven, RowScope.WHOLE_FILE)) {
            Batch batch = scan.next();
            return batch == null ? -1 : batch.position(0);
        }
    }

    private Path write(String name, LongUnaryOperator values) throws IOException {
        MessageType schema = MessageTypeParser.parseMessageType("message t { required int64 id; }");
        Path file = folder.resolve(name);
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(file))
                .withType(schema)
                .withDictionaryEncoding(false)
                .withPageWriteChecksumEnabled(false)
                .withPageRowCountLimit(100)
                .build()) {
            for (int row = 0; row < ROWS; row++) {
                writer.write(new SimpleGroupFactory(schema).newGroup().append("id", values.applyAsLong(row)));
            }
        }
        return file;
    }
}
