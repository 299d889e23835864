package io.flinklake.scan.deletes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LongVector;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.ContainerPointer;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.RunContainer;

/** Loads the deleted positions of a data file, from deletion vectors and position delete files. */
public final class PositionDeletes {
    private static final int VECTOR_MAGIC = 0xD1D33964;
    private static final int FRAME_BYTES = 3 * Integer.BYTES;

    private static final RowType ROW = RowType.of(
            false,
            new LogicalType[] {new VarCharType(false, VarCharType.MAX_LENGTH), new BigIntType(false)},
            new String[] {MetadataColumns.DELETE_FILE_PATH.name(), MetadataColumns.DELETE_FILE_POS.name()});

    private PositionDeletes() {}

    /** Loads the positions that the sources delete from a data file. Equality deletes are ignored. */
    public static RoaringBitmap load(FileIO io, String dataFile, List<DeleteSource> sources, ScanCounts counts) {
        RoaringBitmap deleted = new RoaringBitmap();
        for (DeleteSource source : sources) {
            if (source instanceof DeleteSource.DeletionVector vector) {
                deleted.or(readVector(io, vector));
                counts.add(ScanCounts.Kind.BYTES_READ, vector.size());
            } else if (source instanceof DeleteSource.Positions file) {
                ScanCounts own = new ScanCounts();
                addPositions(InputFileSource.open(io, file.path(), file.length(), own), dataFile, deleted);
                counts.add(ScanCounts.Kind.BYTES_READ, own.get(ScanCounts.Kind.BYTES_READ));
            }
        }
        return deleted;
    }

    /** Serializes positions as a deletion vector blob, which {@link #readVector} reads. */
    public static ByteBuffer toVector(RoaringBitmap positions) {
        positions.runOptimize();
        int size = Integer.BYTES + Long.BYTES + Integer.BYTES + positions.serializedSizeInBytes();
        ByteBuffer blob =
                ByteBuffer.allocate(size + 2 * Integer.BYTES).putInt(size).putInt(VECTOR_MAGIC);
        positions.serialize(blob.order(ByteOrder.LITTLE_ENDIAN).putLong(1).putInt(0));
        CRC32 checksum = new CRC32();
        checksum.update(blob.array(), Integer.BYTES, size);
        return blob.order(ByteOrder.BIG_ENDIAN)
                .putInt((int) checksum.getValue())
                .flip();
    }

    private static void addPositions(ParquetFile opened, String dataFile, RoaringBitmap deleted) {
        Filter ofThisFile = Filter.in(ColumnRef.of(ROW, 0), ValueSet.of(SortableValue.of(dataFile.getBytes(UTF_8))));
        Field table = Field.named("deletes", ROW);
        try (ParquetFile file = opened;
                FileScan scan = file.scan(table, List.of(ColumnRef.of(ROW, 1)), ofThisFile, RowScope.WHOLE_FILE)) {
            if (!file.missingFields(table).isEmpty()) {
                throw damaged(file.name(), "it lacks the columns of a position delete file", null);
            }
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                LongVector positions = (LongVector) batch.columns().get(0);
                for (int i = 0; i < batch.size(); i++) {
                    if (positions.getLong(i) >>> Integer.SIZE != 0) {
                        throw damaged(file.name(), "it holds a position outside 0 to 2^32", null);
                    }
                    deleted.add(positions.getInt(i));
                }
            }
        }
    }

    /**
     * Reads a deletion vector. Its blob holds a length, a magic number, 32-bit bitmaps that are each prefixed with the
     * high word of their positions, and a checksum.
     */
    private static RoaringBitmap readVector(FileIO io, DeleteSource.DeletionVector vector) {
        InputFile file = io.newInputFile(vector.path());
        long length = file.getLength();
        if (vector.size() < FRAME_BYTES + Long.BYTES
                || vector.offset() < 0
                || vector.offset() > length - vector.size()) {
            throw damaged(vector.path(), "its deletion vector is cut short", null);
        }
        byte[] blob = new byte[vector.size()];
        try (InputFileSource source = new InputFileSource(io, vector.path(), length)) {
            source.readFully(vector.offset(), blob, 0, blob.length);
            ByteBuffer frame = ByteBuffer.wrap(blob);
            CRC32 checksum = new CRC32();
            checksum.update(blob, Integer.BYTES, blob.length - 2 * Integer.BYTES);
            if (frame.getInt() != blob.length - 2 * Integer.BYTES
                    || frame.getInt() != VECTOR_MAGIC
                    || frame.getInt(blob.length - Integer.BYTES) != (int) checksum.getValue()) {
                throw damaged(vector.path(), "its deletion vector fails its checksum", null);
            }
            RoaringBitmap deleted = new RoaringBitmap();
            frame.order(ByteOrder.LITTLE_ENDIAN);
            for (long bitmaps = frame.getLong(); bitmaps > 0; bitmaps--) {
                int high = frame.getInt();
                RoaringBitmap low = nextBitmap(frame);
                if (high != 0 && !low.isEmpty()) {
                    throw damaged(vector.path(), "it holds a position outside 0 to 2^32", null);
                }
                deleted.or(low);
            }
            return deleted;
        } catch (IOException | BufferUnderflowException e) {
            throw damaged(vector.path(), e.toString(), e);
        }
    }

    private static RoaringBitmap nextBitmap(ByteBuffer frame) throws IOException {
        RoaringBitmap bitmap = new RoaringBitmap();
        try {
            bitmap.deserialize(frame.slice());
            frame.position(frame.position() + bitmap.serializedSizeInBytes());
            if (bitmap.validate() && runsFit(bitmap)) {
                return bitmap;
            }
        } catch (RuntimeException e) {
            throw new IOException("its deletion vector is no bitmap", e);
        }
        throw new IOException("the positions of its deletion vector are out of order");
    }

    /** The library's own validation misses a run that reaches past the end of its container. */
    private static boolean runsFit(RoaringBitmap bitmap) {
        for (ContainerPointer each = bitmap.getContainerPointer(); each.getContainer() != null; each.advance()) {
            if (each.getContainer() instanceof RunContainer runs
                    && IntStream.range(0, runs.numberOfRuns())
                            .anyMatch(i -> runs.getValue(i) + runs.getLength(i) > Character.MAX_VALUE)) {
                return false;
            }
        }
        return true;
    }

    private static TableException damaged(String path, String why, @Nullable Throwable cause) {
        return new TableException(
                "Cannot read delete file " + path + ": " + why + ". Restore it, or roll the table back.", cause);
    }
}
