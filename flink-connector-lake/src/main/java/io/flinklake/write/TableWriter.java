package io.flinklake.write;

import io.flinklake.io.UncommittedFiles;
import io.flinklake.parquet.write.PageCompressor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows to data files, with one file open at a time: a new one starts at the target size and wherever the
 * partition changes. Rows must come in the order of {@link FileLayout#newSortKey()}. Partition values are kept in the
 * table's metadata and never in file names, so they need no escaping.
 */
public final class TableWriter implements Closeable {
    public static final String EXTENSION = ".parquet";

    /** A larger file is closed at once, as its stream may hold large buffers. */
    private static final long SMALL_FILE_BYTES = 1 << 20;

    private final FileLayout layout;
    private final FileIO io;
    private final String namePrefix;
    private final ParquetSettings settings;
    private final PageCompressor compressor;
    private final RowKey partitionKey;
    private final BackgroundCloser closer = new BackgroundCloser();
    private final List<String> owned = new ArrayList<>();
    private final List<WrittenFile> finished = new ArrayList<>();
    private @Nullable DataFileWriter open;
    private byte[] openKey = new byte[0];
    private Map<Integer, ByteBuffer> openPartition = Map.of();
    private int fileCount;
    private String nameSuffix = "";

    public TableWriter(FileLayout layout, FileIO io, String folder) {
        this.layout = layout;
        this.io = io;
        this.namePrefix = folder + "/" + UUID.randomUUID();
        this.settings = new ParquetSettings(layout);
        this.partitionKey = layout.newPartitionKey();
        this.compressor = settings.newCompressor();
    }

    /** Sets what the names of the next files end with, before the extension. */
    public void endNamesWith(String suffix) {
        nameSuffix = suffix;
    }

    public void write(RowData row) throws IOException {
        partitionKey.set(row);
        DataFileWriter file = open;
        if (file == null || file.isFull() || !partitionKey.is(openKey)) {
            finishFile(SMALL_FILE_BYTES);
            file = startFile(row);
        }
        file.write(row);
    }

    /**
     * Finishes and returns the files written since the last call. The caller then owns them: closing this writer no
     * longer deletes them.
     */
    public List<WrittenFile> complete() throws IOException {
        finishFile(0);
        closer.await();
        List<WrittenFile> files = List.copyOf(finished);
        finished.clear();
        owned.clear();
        return files;
    }

    /** Deletes the files that were not handed over. It never fails: see {@link UncommittedFiles}. */
    @Override
    public void close() {
        compressor.release();
        IOUtils.closeQuietly(open);
        open = null;
        closer.shutDown();
        UncommittedFiles.delete(io, owned);
        owned.clear();
    }

    private DataFileWriter startFile(RowData row) throws IOException {
        String location = String.format(Locale.ROOT, "%s-%05d%s%s", namePrefix, fileCount++, nameSuffix, EXTENSION);
        openKey = partitionKey.copy();
        openPartition = partition(row);
        owned.add(location);
        DataFileWriter file = new DataFileWriter(layout.fields(), settings, compressor, io.newOutputFile(location));
        open = file;
        return file;
    }

    /** Ends the open file. If it is smaller than {@code backgroundBytes}, it is closed in the background. */
    private void finishFile(long backgroundBytes) throws IOException {
        DataFileWriter file = open;
        if (file != null) {
            WrittenFile written = file.finish(openPartition);
            finished.add(written);
            open = null;
            if (written.bytes() < backgroundBytes) {
                closer.close(file);
            } else {
                file.close();
            }
        }
    }

    private Map<Integer, ByteBuffer> partition(RowData row) {
        List<PartitionField> fields = FileLayout.liveFields(layout.spec());
        List<@Nullable Object> values = partitionKey.values(row);
        Map<Integer, ByteBuffer> partition = new HashMap<>();
        for (int i = 0; i < fields.size(); i++) {
            int id = fields.get(i).fieldId();
            Type type = layout.spec().partitionType().field(id).type();
            if (values.get(i) != null) {
                partition.put(id, Conversions.toByteBuffer(type, values.get(i)));
            }
        }
        return partition;
    }
}
