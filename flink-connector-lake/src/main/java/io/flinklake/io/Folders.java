package io.flinklake.io;

import io.flinklake.io.s3.S3Store;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Lists and deletes folders, and tolerates concurrent changes by other processes. */
public final class Folders {
    private Folders() {}

    /** The names in a folder, in no order; none if there is no such folder. */
    public static List<String> names(String folder) {
        Path path = new Path(folder);
        try {
            if (LocalDisk.holds(path)) {
                // Flink's local listing fails on a name with a colon, and on a file that is deleted concurrently.
                try (Stream<java.nio.file.Path> files = Files.list(LocalDisk.file(path))) {
                    return files.map(file -> file.getFileName().toString()).toList();
                }
            }
            FileStatus[] files = path.getFileSystem().listStatus(path);
            return files == null
                    ? List.of()
                    : Arrays.stream(files).map(file -> file.getPath().getName()).toList();
        } catch (FileNotFoundException | NoSuchFileException | NotDirectoryException e) {
            return List.of();
        } catch (IOException e) {
            throw FlinkFileIO.failure("list", folder, e);
        }
    }

    /** The names in a folder, listed through a table's {@link FileIO}. */
    public static List<String> names(FileIO io, String folder) {
        if (!(io instanceof SupportsPrefixOperations store) || isFlinks(io, folder)) {
            return names(folder);
        }
        String prefix = folder + "/";
        Set<String> names = new HashSet<>();
        // Match on the path alone, as a store may spell the scheme and the host differently.
        String path = "/" + prefix.replaceFirst("^(\\w+:(//[^/]*)?)?/*", "");
        for (FileInfo file : store.listPrefix(prefix)) {
            String below = file.location().substring(file.location().indexOf(path) + path.length());
            names.add(below.split("/", -1)[0]);
        }
        names.remove("");
        return List.copyOf(names);
    }

    /** Deletes a folder through a table's {@link FileIO}. */
    public static void delete(FileIO io, String folder) {
        if (io instanceof SupportsPrefixOperations store) {
            store.deletePrefix(folder + "/");
        } else {
            delete(folder);
        }
    }

    /** Whether Flink's file systems serve the folder. Listing by prefix would then fetch every file's status. */
    private static boolean isFlinks(FileIO io, String folder) {
        return io instanceof RoutingFileIO && !S3Store.holds(folder);
    }

    public record Entry(String name, boolean isFolder, long length) {}

    /** Describes a file or folder, which must exist. */
    public static Entry entry(String location) {
        Path path = new Path(location);
        try {
            return entry(path.getFileSystem().getFileStatus(path));
        } catch (IOException e) {
            throw FlinkFileIO.failure("reach", location, e);
        }
    }

    /** The entries of a plain Parquet folder, unordered and without {@link #isHidden hidden} names. */
    public static List<Entry> visibleEntries(String folder) {
        Path path = new Path(folder);
        try {
            if (LocalDisk.holds(path)) {
                List<String> names = names(folder);
                FolderLogs.checkAbsent(folder, names);
                return names.stream()
                        .filter(name -> !isHidden(name))
                        .map(name -> entry(folder + "/" + name))
                        .toList();
            }
            List<Entry> entries = Arrays.stream(path.getFileSystem().listStatus(path))
                    .map(Folders::entry)
                    .toList();
            FolderLogs.checkAbsent(folder, entries.stream().map(Entry::name).toList());
            return entries.stream().filter(entry -> !isHidden(entry.name())).toList();
        } catch (IOException e) {
            throw FlinkFileIO.failure("list", folder, e);
        }
    }

    private static Entry entry(FileStatus status) {
        return new Entry(status.getPath().getName(), status.isDir(), status.getLen());
    }

    /** Whether a name belongs to a marker or a temporary file. A partition such as {@code _a=1} is not hidden. */
    public static boolean isHidden(String name) {
        return name.startsWith(".") || (name.startsWith("_") && !name.contains("="));
    }

    /** Deletes a folder with all that it holds; one that is already gone is no error. */
    public static void delete(String folder) {
        Path path = new Path(folder);
        try {
            if (LocalDisk.holds(path)) {
                // Flink's local file system would follow links, and empty the folders that they lead to.
                FileUtils.deleteFileOrDirectory(LocalDisk.file(path).toFile());
            } else {
                path.getFileSystem().delete(path, true);
            }
        } catch (IOException e) {
            throw FlinkFileIO.failure("delete", folder, e);
        }
    }
}
