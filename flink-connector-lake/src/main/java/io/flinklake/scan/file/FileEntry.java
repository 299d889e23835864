package io.flinklake.scan.file;

import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;

/** A whole data file with its deletes, in the form in which Iceberg's own planning gives it. */
public record FileEntry(DataFile file, PartitionSpec spec, List<DeleteFile> deletes) implements FileScanTask {
    @Override
    public long start() {
        return 0;
    }

    @Override
    public long length() {
        return file.fileSizeInBytes();
    }

    @Override
    public Expression residual() {
        return Expressions.alwaysTrue();
    }

    @Override
    public Iterable<FileScanTask> split(long size) {
        return List.of(this);
    }
}
