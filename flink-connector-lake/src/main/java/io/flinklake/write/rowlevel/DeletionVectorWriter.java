package io.flinklake.write.rowlevel;

import io.flinklake.scan.deletes.PositionDeletes;
import java.io.IOException;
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

/** Writes a deletion vector to a Puffin file. Iceberg's own writer takes it only a position at a time. */
final class DeletionVectorWriter {
    private DeletionVectorWriter() {}

    static DeleteFile write(OutputFile output, FileScanTask entry, RoaringBitmap positions) throws IOException {
        PuffinWriter writer = Puffin.write(output).createdBy("flink-lake").build();
        BlobMetadata blob;
        try (writer) {
            blob = writer.write(blob(entry.file().location(), positions));
        }
        return FileMetadata.deleteFileBuilder(entry.spec())
                .ofPositionDeletes()
                .withFormat(FileFormat.PUFFIN)
                .withPath(output.location())
                .withFileSizeInBytes(writer.fileSize())
                .withPartition(entry.file().partition())
                .withReferencedDataFile(entry.file().location())
                .withContentOffset(blob.offset())
                .withContentSizeInBytes(blob.length())
                .withRecordCount(positions.getLongCardinality())
                .build();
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
