package io.flinklake.write;

import io.flinklake.io.UncommittedFiles;
import io.flinklake.scan.file.FileTask;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A finished data file that has not been committed yet.
 *
 * @param partition the partition values that are not NULL, by partition field id, in Iceberg's binary form
 * @param packedMetrics the file's metrics in serialized form. As maps they would take kilobytes per file, and one
 *     statement may write 100,000 files
 */
public record WrittenFile(
        String location,
        long bytes,
        Map<Integer, ByteBuffer> partition,
        ByteBuffer packedMetrics,
        List<Long> splitOffsets) {

    public WrittenFile(
            String location, long bytes, Map<Integer, ByteBuffer> partition, Metrics metrics, List<Long> splitOffsets) {
        this(location, bytes, Map.copyOf(partition), WrittenFileSerializer.pack(metrics), List.copyOf(splitOffsets));
    }

    /** Deletes files that have not been committed and never will be. It never fails: see {@link UncommittedFiles}. */
    public static void discard(FileIO io, Collection<WrittenFile> files) {
        UncommittedFiles.delete(io, files.stream().map(WrittenFile::location).toList());
    }

    public Metrics metrics() {
        return WrittenFileSerializer.unpack(packedMetrics);
    }

    /** A task that reads all of the file. */
    public FileTask toTask() {
        return FileTask.of(location, bytes, metrics().recordCount());
    }

    public DataFile toDataFile(PartitionSpec spec, int sortOrderId) {
        DataFiles.Builder file = DataFiles.builder(spec)
                .withPath(location)
                .withFormat(FileFormat.PARQUET)
                .withFileSizeInBytes(bytes)
                .withMetrics(metrics())
                .withSplitOffsets(splitOffsets)
                .withSortOrderId(sortOrderId);
        if (spec.isPartitioned()) {
            PartitionData tuple = new PartitionData(spec.partitionType());
            List<NestedField> fields = spec.partitionType().fields();
            for (int i = 0; i < fields.size(); i++) {
                NestedField field = fields.get(i);
                Object value = Conversions.fromByteBuffer(field.type(), partition.get(field.fieldId()));
                tuple.set(i, value instanceof CharSequence text ? text.toString() : value);
            }
            file.withPartition(tuple);
        }
        return file.build();
    }
}
