package io.flinklake.io;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Iceberg's file access over Flink's file systems. Locations are text, never URI-decoded. */
public final class FlinkFileIO implements FileIO {
    private static final long serialVersionUID = 1L;

    @Override
    public InputFile newInputFile(String location) {
        return new FlinkInputFile(location, FlinkInputFile.UNKNOWN_LENGTH);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return new FlinkInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return new FlinkOutputFile(location);
    }

    /** Deletes a file; one that is already gone is no error. */
    @Override
    public void deleteFile(String location) {
        Path path = new Path(location);
        try {
            FileSystem fs = path.getFileSystem();
            if (!fs.delete(path, false) && fs.exists(path)) {
                throw new IOException("the file system refused");
            }
            if (LocalDisk.holds(path)) {
                LocalDisk.dropHadoopChecksum(path);
            }
        } catch (IOException e) {
            throw failure("delete", location, e);
        }
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    public static UncheckedIOException failure(String verb, String location, IOException cause) {
        return new UncheckedIOException("Cannot " + verb + " " + location + ": " + cause, cause);
    }
}
