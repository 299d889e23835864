package io.flinklake.metastore;

import io.flinklake.io.FlinkFileIO;
import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** What a file system tells of a file without reading it. */
record FileStamp(String file, long length, long modified) {
    /** Returns null if there is no such file. */
    static @Nullable FileStamp of(String file) {
        try {
            Path path = new Path(file);
            FileStatus status = path.getFileSystem().getFileStatus(path);
            return new FileStamp(file, status.getLen(), status.getModificationTime());
        } catch (FileNotFoundException e) {
            return null;
        } catch (IOException e) {
            throw FlinkFileIO.failure("read", file, e);
        }
    }
}
