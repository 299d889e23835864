package io.flinklake.write.rowlevel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.io.UncommittedFiles;
import io.flinklake.io.threads.FileFutures;
import io.flinklake.io.threads.IcebergThreadPools;
import io.flinklake.schema.BoundField;
import io.flinklake.write.FileLayout;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.util.concurrent.Executors;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes the complete set of deleted positions for each of some data files, to one delete file for each: a deletion
 * vector in format version 3, and a Parquet position delete file in version 2.
 *
 * <p>Vectors could share a Puffin file. But once one of them has been replaced, {@code expireSnapshots()} of Iceberg's
 * Java library (as of 1.12) deletes that file although the others are still in use, and the table is lost.
 */
public final class DeleteFileWriter {
    private static final Schema POSITIONS =
            new Schema(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS);

    /** The time goes into waiting for the storage, so this does not depend on the number of cores. */
    private static final int THREADS = 8;

    private final Table table;
    private final String folder;
    private final Queue<String> created = new ConcurrentLinkedQueue<>();

    public DeleteFileWriter(Table table, String folder) {
        this.table = table;
        this.folder = folder;
    }

    /**
     * The layout of position delete files. It keeps the given properties, except for the Parquet and metrics settings,
     * which are meant for data files.
     */
    public static FileLayout layout(Map<String, String> tableProperties) {
        Map<String, String> properties = new HashMap<>(tableProperties);
        properties
                .keySet()
                .removeIf(name -> name.startsWith("write.parquet.") || name.startsWith("write.metadata.metrics."));
        // Untruncated and equal bounds on the path column tell every reader that the deletes apply to one data file.
        properties.put(TableProperties.DEFAULT_WRITE_METRICS_MODE, "full");
        properties.put(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, Long.toString(Long.MAX_VALUE));
        properties.put(TableProperties.PARQUET_PAGE_ROW_LIMIT, "20000");
        return new FileLayout(
                POSITIONS,
                POSITIONS.columns().stream()
                        .map(column -> BoundField.exact(column).orElseThrow())
                        .toList(),
                Set.of(),
                PartitionSpec.unpartitioned(),
                SortOrder.unsorted(),
                properties);
    }

    public List<DeleteFile> write(int formatVersion, Map<FileScanTask, RoaringBitmap> deletes) throws IOException {
        List<Callable<DeleteFile>> writes = new ArrayList<>();
        deletes.forEach((entry, positions) -> writes.add(
                () -> formatVersion >= 3 ? writeVector(entry, positions) : writePositions(entry, positions)));
        ExecutorService threads = writes.size() <= 1
                ? Executors.newDirectExecutorService()
                : IcebergThreadPools.newFixedThreadPool("lake-delete-writer", THREADS);
        try {
            List<Future<DeleteFile>> started =
                    writes.stream().map(threads::submit).toList();
            List<DeleteFile> files = new ArrayList<>();
            for (Future<DeleteFile> file : started) {
                files.add(FileFutures.await(file));
            }
            return files;
        } finally {
            // After a failure, each further write might wait for a timeout.
            threads.shutdownNow();
        }
    }

    /** Deletes the files written so far. Call it only if the attempt is known not to have committed. */
    public void discard() {
        UncommittedFiles.delete(table.io(), created);
    }

    private DeleteFile writeVector(FileScanTask task, RoaringBitmap positions) throws IOException {
        String location = folder + "/" + UUID.randomUUID() + "-deletes.puffin";
        created.add(location);
        return DeletionVectorWriter.write(table.io().newOutputFile(location), task, positions);
    }

    private DeleteFile writePositions(FileScanTask task, RoaringBitmap positions) throws IOException {
        String path = task.file().location();
        try (TableWriter writer = new TableWriter(layout(Map.of()), table.io(), folder)) {
            GenericRowData row = GenericRowData.of(StringData.fromBytes(path.getBytes(UTF_8)), 0L);
            for (PeekableIntIterator each = positions.getIntIterator(); each.hasNext(); ) {
                row.setField(1, (long) each.next());
                writer.write(row);
            }
            WrittenFile file = writer.complete().get(0);
            created.add(file.location());
            return FileMetadata.deleteFileBuilder(task.spec())
                    .ofPositionDeletes()
                    .withPath(file.location())
                    .withFormat(FileFormat.PARQUET)
                    .withFileSizeInBytes(file.bytes())
                    .withMetrics(file.metrics())
                    .withPartition(task.file().partition())
                    .withReferencedDataFile(path)
                    .build();
        }
    }
}
