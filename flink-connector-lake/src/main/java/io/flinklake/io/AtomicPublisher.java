package io.flinklake.io;

import io.flinklake.io.store.StoreAccess;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.util.Set;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.io.FileIO;

/** Gives a finished file its final name, atomically, and only if no file has that name. */
@FunctionalInterface
public interface AtomicPublisher {
    /**
     * Publishes a temporary file under the target name. The caller deletes the temporary file afterwards.
     *
     * @return false if the name was taken
     * @throws IOException if the outcome is not known
     */
    boolean publish(String draft, String target) throws IOException;

    /** Where the temporary files are to be written, given the table's own file access. */
    default FileIO drafts(FileIO io) {
        return io;
    }

    /** The publisher for a table's storage; refuses one that has no create-if-absent. */
    static AtomicPublisher of(FileIO io, String table) {
        StoreAccess access = RoutingFileIO.accessTo(io, table);
        if (access != null) {
            return ConditionalPut.in(access, table);
        }
        String scheme;
        try {
            scheme = new Path(table).getFileSystem().getUri().getScheme();
        } catch (IOException e) {
            throw FlinkFileIO.failure("reach", table, e);
        }
        if ("file".equals(scheme)) {
            return (draft, target) -> link(new Path(draft), new Path(target));
        }
        if (Set.of("hdfs", "webhdfs", "swebhdfs").contains(scheme)) {
            return (draft, target) -> rename(new Path(draft), new Path(target));
        }
        throw new ValidationException(
                "Cannot write to %s: Flink's '%s' file system cannot create a file only if it is absent, so racing commits could be lost. %s"
                        .formatted(
                                table,
                                scheme,
                                scheme.startsWith("s3")
                                        ? "Set 'client.region', so that flink-lake's own S3 client is used."
                                        : "Write to the table through a catalog such as REST, JDBC or Hive."));
    }

    private static boolean link(Path draft, Path target) throws IOException {
        try {
            Files.createLink(LocalDisk.file(target), LocalDisk.file(draft));
        } catch (FileAlreadyExistsException e) {
            // NFS resends a request whose reply was lost, so the existing link may be our own.
            if (!Files.isSameFile(LocalDisk.file(target), LocalDisk.file(draft))) {
                return false;
            }
        }
        LocalDisk.syncFolder(target.getParent());
        return true;
    }

    private static boolean rename(Path draft, Path target) throws IOException {
        FileSystem fs = target.getFileSystem();
        if (fs.rename(draft, target)) {
            return true;
        }
        if (fs.exists(draft)) {
            return false;
        }
        throw new IOException("The rename of " + draft + " was refused, yet the file is gone");
    }
}
