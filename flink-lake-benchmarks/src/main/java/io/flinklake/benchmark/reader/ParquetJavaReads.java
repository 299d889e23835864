package io.flinklake.benchmark.reader;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReadStore;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.DummyRecordConverter;
import org.apache.parquet.filter2.columnindex.RowRanges;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.io.api.GroupConverter;
import org.roaringbitmap.RoaringBitmap;

/**
 * parquet-java at its fastest: column readers over row ranges, with no records assembled. While it is open, it keeps
 * the footer and the page indexes.
 */
final class ParquetJavaReads implements Reads {
    /** Shared, since Hadoop reads its XML defaults for each new set of codecs. */
    private static final ParquetReadOptions OPTIONS =
            ParquetReadOptions.builder(new PlainParquetConfiguration()).build();

    private final FileShape shape;
    private final ParquetFileReader file;
    private final FileMetaData metadata;
    private final List<ColumnDescriptor> columns;
    private final GroupConverter unused;

    ParquetJavaReads(FileShape shape, Path folder) throws IOException {
        this.shape = shape;
        this.file = open(shape.fileIn(folder));
        this.metadata = file.getFileMetaData();
        this.columns = metadata.getSchema().getColumns();
        this.unused = new DummyRecordConverter(metadata.getSchema()).getRootConverter();
    }

    static ParquetFileReader open(Path file) throws IOException {
        return ParquetFileReader.open(new BufferedFile(file), OPTIONS);
    }

    @Override
    public long sum(RoaringBitmap selected) throws IOException {
        long sum = 0;
        for (int group = 0; group < file.getRowGroups().size(); group++) {
            BlockMetaData block = file.getRowGroups().get(group);
            long first = block.getRowIndexOffset();
            if (selected.intersects(first, first + block.getRowCount())) {
                RoaringBitmap wanted = selected.selectRange(first, first + block.getRowCount());
                RowRanges.Builder rows = RowRanges.builder();
                wanted.forEach((int row) -> rows.addSelectedRow(row - first));
                // The column readers of parquet-java return a wrong value for a last row that is alone in its page.
                if (wanted.last() + 1 < first + block.getRowCount()) {
                    rows.addSelectedRow(wanted.last() + 1 - first);
                }
                sum += sum(group, rows.build(), wanted.getCardinality());
            }
        }
        return sum;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private long sum(int group, RowRanges rows, int count) throws IOException {
        long sum = 0;
        try (PageReadStore pages = file.readFilteredRowGroup(group, rows)) {
            ColumnReadStore store =
                    new ColumnReadStoreImpl(pages, unused, metadata.getSchema(), metadata.getCreatedBy());
            for (int column = 0; column < columns.size(); column++) {
                ColumnReader reader = store.getColumnReader(columns.get(column));
                Kind kind = shape.columns().get(column);
                int present = columns.get(column).getMaxDefinitionLevel();
                for (int left = count; left > 0; left--) {
                    do {
                        sum += reader.getCurrentDefinitionLevel() == present ? term(kind, reader) : 0;
                        reader.consume();
                    } while (reader.getCurrentRepetitionLevel() > 0);
                }
            }
        }
        return sum;
    }

    private static long term(Kind kind, ColumnReader reader) {
        return switch (kind) {
            case LONG, LIST -> reader.getLong();
            case CODE -> reader.getInteger();
            case DOUBLE -> Double.doubleToLongBits(reader.getDouble());
            case TEXT, LABEL -> {
                ByteBuffer text = reader.getBinary().toByteBuffer();
                yield text.remaining() + text.get(text.limit() - 1);
            }
        };
    }
}
