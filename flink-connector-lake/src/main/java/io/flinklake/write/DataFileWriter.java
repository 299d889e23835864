package io.flinklake.write;

import io.flinklake.parquet.format.DecodedSize;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.write.PageCompressor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.iceberg.types.Type;
import org.apache.parquet.Version;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.jspecify.annotations.Nullable;

/** Writes one Parquet file. It holds one row group in memory, compressed. */
final class DataFileWriter implements Closeable {
    private static final int MOST_ROWS_BETWEEN_CHECKS = 16;

    private final ParquetSettings settings;
    private final PageCompressor compressor;
    private final String location;
    private final PositionOutputStream stream;
    private final ParquetFileWriter file;
    private final List<LeafWriter> leaves = new ArrayList<>();
    private final FieldWriter[] fields;
    private @Nullable RowGroup group;
    private boolean full;

    DataFileWriter(List<InputField> input, ParquetSettings settings, PageCompressor compressor, OutputFile output)
            throws IOException {
        this.settings = settings;
        this.compressor = compressor;
        this.location = output.location();
        this.fields = FieldWriter.of(input, 0, 0, leaves);
        this.stream = output.create();
        this.file = new NanSafeFile();
        file.start();
    }

    void write(RowData row) throws IOException {
        RowGroup current = group;
        if (current == null) {
            current = new RowGroup();
            group = current;
        }
        for (FieldWriter field : fields) {
            field.write(row, 0);
        }
        current.columns.endRecord();
        if (++current.rows == current.nextCheck && current.isComplete()) {
            flush();
        }
    }

    /** Whether the file has reached the target size. */
    boolean isFull() {
        return full;
    }

    /** Writes the rest of the file. It is complete once {@link #close} has succeeded. */
    WrittenFile finish(Map<Integer, ByteBuffer> partition) throws IOException {
        flush();
        file.end(Map.of(
                "iceberg.schema",
                SchemaParser.toJson(settings.schema),
                Footer.OWN_FILE,
                Version.FULL_VERSION,
                DecodedSize.KEY,
                new DecodedSize(
                                leaves.stream()
                                        .mapToLong(leaf -> leaf.valueBytes)
                                        .sum(),
                                leaves.stream()
                                        .mapToLong(leaf -> leaf.longestRow)
                                        .sum())
                        .toText()));
        ParquetMetadata footer = file.getFooter();
        Metrics metrics = ParquetUtil.footerMetrics(
                footer, leaves.stream().flatMap(leaf -> leaf.metrics().stream()), settings.metrics);
        return new WrittenFile(
                location,
                stream.getPos(),
                partition,
                new Metrics(
                        metrics.recordCount(),
                        metrics.columnSizes(),
                        metrics.valueCounts(),
                        metrics.nullValueCounts(),
                        metrics.nanValueCounts(),
                        withoutUuids(metrics.lowerBounds()),
                        withoutUuids(metrics.upperBounds())),
                ParquetUtil.getSplitOffsets(footer));
    }

    /** Closes the output stream, whether or not the file was finished. */
    @Override
    public void close() throws IOException {
        stream.close();
    }

    /**
     * Drops the bounds of UUID columns. Parquet orders UUIDs as unsigned bytes and Iceberg's Java library as signed
     * numbers, so no bound is right for both.
     */
    private Map<Integer, ByteBuffer> withoutUuids(Map<Integer, ByteBuffer> bounds) {
        Map<Integer, ByteBuffer> kept = new HashMap<>(bounds);
        kept.keySet().removeIf(id -> settings.schema.findType(id).typeId() == Type.TypeID.UUID);
        return kept;
    }

    private void flush() throws IOException {
        RowGroup current = group;
        if (current != null) {
            group = null;
            current.columns.flush();
            file.startBlock(current.rows);
            current.pages.flushToFileWriter(file);
            file.endBlock();
            current.pages.close();
            // Row group sizes are estimates. Within 10% of the target size the file counts as full, because the
            // remainder would make a tiny row group.
            full = stream.getPos() >= settings.fileBytes - settings.fileBytes / 10;
        }
    }

    /**
     * Gives no statistics to a column chunk that holds NaN. parquet-java would leave NaN out of the bounds and count it
     * in a new field, which most readers do not know: they would skip the chunk for {@code x <> 3}, and lose the row.
     */
    private final class NanSafeFile extends ParquetFileWriter {
        private final List<ColumnDescriptor> columns = settings.fileType.getColumns();
        private final long[] nansBefore = new long[columns.size()];
        private int column;

        NanSafeFile() throws IOException {
            super(
                    new ParquetOutput(stream),
                    settings.fileType,
                    Mode.CREATE,
                    settings.rowGroupBytes,
                    0,
                    null,
                    settings.columns);
        }

        @Override
        public void endColumn() throws IOException {
            long nans = leaves.get(column).nans;
            if (nans > nansBefore[column]) {
                invalidateStatistics(
                        Statistics.getBuilderForReading(columns.get(column).getPrimitiveType())
                                .build());
            }
            nansBefore[column] = nans;
            column = (column + 1) % columns.size();
            super.endColumn();
        }
    }

    private final class RowGroup {
        final ColumnChunkPageWriteStore pages = new ColumnChunkPageWriteStore(
                compressor,
                settings.fileType,
                settings.columns.getAllocator(),
                settings.columns.getColumnIndexTruncateLength(),
                settings.columns.getPageWriteChecksumEnabled());
        final ColumnWriteStore columns = settings.columns.newColumnWriteStore(settings.fileType, pages, pages);
        final long byteLimit = Math.min(settings.rowGroupBytes, settings.fileBytes - stream.getPos());
        long rows;
        long nextCheck = 1;

        RowGroup() throws IOException {
            List<ColumnDescriptor> descriptors = settings.fileType.getColumns();
            for (int i = 0; i < descriptors.size(); i++) {
                leaves.get(i).column = columns.getColumnWriter(descriptors.get(i));
            }
        }

        /**
         * Whether the row group has reached its size or row limit. Measuring its size visits every column, so the next
         * check is scheduled later while the limit is still far away.
         */
        boolean isComplete() {
            long bytes = columns.getBufferedSize();
            long rowsThatFit = (byteLimit - bytes) / Math.max(1, bytes / rows);
            long step = Math.max(1, Math.min(rowsThatFit / 2, Math.min(rows, MOST_ROWS_BETWEEN_CHECKS)));
            nextCheck = Math.min(rows + step, settings.rowGroupRows);
            return bytes >= byteLimit || rows >= settings.rowGroupRows;
        }
    }
}
