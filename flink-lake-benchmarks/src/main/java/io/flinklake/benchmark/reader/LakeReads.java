package io.flinklake.benchmark.reader;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.vector.Batch;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.CollectionVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.Vector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.roaringbitmap.RoaringBitmap;

/** Our reader, which opens the file anew for each read, as a scan does. */
final class LakeReads implements Reads {
    final ScanCounts counts = new ScanCounts();

    private final Reader mode;
    private final FileShape shape;
    private final String path;
    private final long length;
    private final Field table;
    private final List<ColumnRef> columns;

    LakeReads(Reader mode, FileShape shape, Path folder) throws IOException {
        this.mode = mode;
        this.shape = shape;
        this.path = shape.fileIn(folder).toString();
        this.length = Files.size(shape.fileIn(folder));
        this.table = Field.named("table", shape.declared());
        this.columns = ColumnRef.all(shape.declared());
    }

    @Override
    public long sum(RoaringBitmap selected) {
        ByteSource source = new InputFileSource(new FlinkFileIO(), path, length);
        RowScope scope = RowScope.WHOLE_FILE.selecting(mode == Reader.ROW_GROUPS ? wholeGroups(selected) : selected);
        long sum = 0;
        try (ParquetFile file = ParquetFile.open(mode == Reader.PAGES_COLD ? new Uncached(source) : source, counts);
                FileScan scan = file.scan(table, columns, Filter.all(), scope)) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                sum += sum(batch, selected);
            }
        }
        return sum;
    }

    private RoaringBitmap wholeGroups(RoaringBitmap selected) {
        RoaringBitmap groups = new RoaringBitmap();
        for (long first = 0; first < shape.rows(); first += shape.groupRows()) {
            if (selected.intersects(first, first + shape.groupRows())) {
                groups.add(first, first + shape.groupRows());
            }
        }
        return groups;
    }

    private long sum(Batch batch, RoaringBitmap selected) {
        int[] rows = new int[batch.size()];
        int count = 0;
        if (selected.intersects(batch.position(0), batch.position(rows.length - 1) + 1)) {
            for (int row = 0; row < rows.length; row++) {
                if (mode != Reader.ROW_GROUPS || selected.contains((int) batch.position(row))) {
                    rows[count++] = row;
                }
            }
        }
        long sum = 0;
        for (int column = 0; column < columns.size(); column++) {
            Vector vector = batch.columns().get(column);
            Kind kind = shape.columns().get(column);
            for (int i = 0; i < count; i++) {
                sum += vector.isNullAt(rows[i]) ? 0 : term(kind, vector, rows[i]);
            }
        }
        return sum;
    }

    private static long term(Kind kind, Vector vector, int row) {
        return switch (kind) {
            case LONG, CODE -> ((LongVector) vector).getLong(row);
            case DOUBLE -> Double.doubleToLongBits(((LongVector) vector).getDouble(row));
            case TEXT, LABEL -> {
                BytesVector texts = (BytesVector) vector;
                yield texts.length(row) + texts.data()[texts.start(row) + texts.length(row) - 1];
            }
            case LIST -> {
                ArrayData list = ((CollectionVector) vector).getArray(row);
                long sum = 0;
                for (int i = 0; i < list.size(); i++) {
                    sum += list.getLong(i);
                }
                yield sum;
            }
        };
    }

    /** A file that reports no version, so that the reader caches none of its metadata. */
    private record Uncached(ByteSource file) implements ByteSource {
        @Override
        public String name() {
            return file.name();
        }

        @Override
        public long length() {
            return file.length();
        }

        @Override
        public void readFully(long offset, byte[] into, int at, int length) throws IOException {
            file.readFully(offset, into, at, length);
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
