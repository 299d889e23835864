package io.flinklake.io;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.util.Set;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;

/** Gives a finished file its final name, atomically, and only if no file has that name. */
@FunctionalInterface
public interface AtomicPublisher {
    /**
     * Publishes a temporary file under the target name. The caller deletes the temporary file afterwards.
     *
     * @return false if the name was taken
     * @throws IOException if the outcome is not known
     */
    boolean publish(Path draft, Path target) throws IOException;

    /** The publisher for a table's file system; refuses one that has no create-if-absent. */
    static AtomicPublisher of(String table) {
        String scheme;
        try {
            scheme = new Path(table).getFileSystem().getUri().getScheme();
        } catch (IOException e) {
            throw FlinkFileIO.failure("reach", table, e);
        }
        if ("file".equals(scheme)) {
            return AtomicPublisher::link;
        }
        if (Set.of("hdfs", "webhdfs", "swebhdfs").contains(scheme)) {
            return AtomicPublisher::rename;
        }
        throw new ValidationException(
                ("Cannot write to %s: the '%s' file system cannot create a file only if it is absent, so"
                                + " racing commits could be lost. Keep the table on a local disk or HDFS, or write"
                                + " to it through an Iceberg REST or JDBC catalog.")
                        .formatted(table, scheme));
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
