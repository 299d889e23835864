package io.flinklake.scan.file;

import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;

/** A file that deletes rows of a data file. */
public sealed interface DeleteSource extends Serializable {
    String path();

    /** A deletion vector: a blob of {@code size} bytes at {@code offset} in a Puffin file. */
    record DeletionVector(String path, long offset, int size) implements DeleteSource {}

    record Positions(String path, long length) implements DeleteSource {}

    record Equalities(String path, long length, List<Integer> fieldIds) implements DeleteSource {}

    /** The approximate serialized size of these deletes, in bytes. */
    static int weight(List<DeleteSource> deletes) {
        return deletes.stream().mapToInt(delete -> 32 + delete.path().length()).sum();
    }

    static DeleteSource of(DeleteFile file) {
        if (file.format() == FileFormat.PUFFIN) {
            return new DeletionVector(
                    file.location(), file.contentOffset(), Math.toIntExact(file.contentSizeInBytes()));
        }
        IcebergFiles.checkReadable(file);
        return file.content() == FileContent.POSITION_DELETES
                ? new Positions(file.location(), file.fileSizeInBytes())
                : new Equalities(file.location(), file.fileSizeInBytes(), List.copyOf(file.equalityFieldIds()));
    }
}
