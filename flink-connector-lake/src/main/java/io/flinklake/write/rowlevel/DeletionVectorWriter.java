package io.flinklake.write.rowlevel;

import static java.util.Objects.requireNonNull;

import io.flinklake.scan.deletes.PositionDeletes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinWriter;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.roaringbitmap.RoaringBitmap;

/** Writes deletion vectors into one Puffin file. Iceberg's own writer takes them only a position at a time. */
final class DeletionVectorWriter {
    private DeletionVectorWriter() {}

    static List<DeleteFile> write(OutputFile output, Map<FileScanTask, RoaringBitmap> deletes) throws IOException {
        Map<FileScanTask, BlobMetadata> blobs = new LinkedHashMap<>();
        PuffinWriter writer = Puffin.write(output).createdBy("flink-lake").build();
        try (writer) {
            deletes.forEach((entry, positions) ->
                    blobs.put(entry, writer.write(blob(entry.file().location(), positions))));
        }
        List<DeleteFile> vectors = new ArrayList<>();
        blobs.forEach((entry, blob) -> vectors.add(FileMetadata.deleteFileBuilder(entry.spec())
                .ofPositionDeletes()
                .withFormat(FileFormat.PUFFIN)
                .withPath(output.location())
                .withFileSizeInBytes(writer.fileSize())
                .withPartition(entry.file().partition())
                .withReferencedDataFile(entry.file().location())
                .withContentOffset(blob.offset())
                .withContentSizeInBytes(blob.length())
                .withRecordCount(requireNonNull(deletes.get(entry)).getLongCardinality())
                .build()));
        return vectors;
    }

    /**
     * Builds the blob of one vector. A snapshot id and sequence number of -1 mean that they are inherited from the
     * commit.
     */
    private static Blob blob(String dataFile, RoaringBitmap positions) {
        return new Blob(
                StandardBlobTypes.DV_V1,
                List.of(MetadataColumns.ROW_POSITION.fieldId()),
                -1,
                -1,
                PositionDeletes.toVector(positions),
                null,
                Map.of("referenced-data-file", dataFile, "cardinality", Long.toString(positions.getLongCardinality())));
    }
}
