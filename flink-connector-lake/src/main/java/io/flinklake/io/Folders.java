package io.flinklake.io;

import io.flinklake.io.store.FolderEntry;
import io.flinklake.io.store.StoreAccess;
import io.flinklake.io.store.StoreKind;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.jspecify.annotations.Nullable;

/** Lists and deletes folders, and tolerates concurrent changes by other processes. */
public final class Folders {
    /** The empty file that stands for a folder in an object store. */
    public static final String PLACEHOLDER = ".folder";

    private Folders() {}

    /** The names in a folder, in no order; none if there is no such folder. */
    static List<String> names(String folder) {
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
        StoreAccess access = RoutingFileIO.accessTo(io, folder);
        if (access != null) {
            return access.call("list", folder, each -> each.entries(folder)).stream()
                    .map(FolderEntry::name)
                    .toList();
        }
        if (!(io instanceof SupportsPrefixOperations store) || io instanceof RoutingFileIO) {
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

    /** Describes a file or folder; null if there is none. */
    public static @Nullable FolderEntry entry(FileIO io, String location) {
        StoreAccess access = RoutingFileIO.accessTo(io, location);
        if (access != null) {
            return access.call("reach", location, store -> Optional.ofNullable(store.entry(location)))
                    .orElse(null);
        }
        Path path = new Path(location);
        try {
            return entry(path.getFileSystem().getFileStatus(path));
        } catch (FileNotFoundException e) {
            return null;
        } catch (IOException e) {
            throw FlinkFileIO.failure("reach", location, e);
        }
    }

    /** Describes a file or folder, which must exist. */
    public static FolderEntry existingEntry(FileIO io, String location) {
        FolderEntry entry = entry(io, location);
        if (entry == null) {
            throw FlinkFileIO.failure("reach", location, new FileNotFoundException("it is missing"));
        }
        return entry;
    }

    /** Creates a folder. Any number of processes may do so at once. */
    public static void create(FileIO io, String folder) {
        try {
            if (RoutingFileIO.accessTo(io, folder) != null) {
                // An object store has only the folders that hold something.
                io.newOutputFile(folder + "/" + PLACEHOLDER).createOrOverwrite().close();
            } else if (!new Path(folder).getFileSystem().mkdirs(new Path(folder))) {
                throw new IOException("the file system refused. Check its permissions");
            }
        } catch (IOException e) {
            throw FlinkFileIO.failure("create", folder, e);
        }
    }

    /**
     * Returns a function that lists a folder of plain Parquet files, or any folder beneath it. The entries are unordered, and
     * {@link #isHidden hidden} names are left out.
     */
    public static Function<String, List<FolderEntry>> visibleEntriesBeneath(FileIO io, String root) {
        if (RoutingFileIO.accessTo(io, root) == null) {
            return folder -> visibleEntries(io, folder);
        }
        // One request lists a thousand objects, however many folders they are in.
        Map<String, List<FolderEntry>> tree = FolderEntry.tree(root, StoredFiles.beneath(io, root));
        return folder -> visible(folder, tree.getOrDefault(folder, List.of()));
    }

    private static List<FolderEntry> visibleEntries(FileIO io, String folder) {
        Path path = new Path(folder);
        try {
            if (LocalDisk.holds(path)) {
                List<String> names = names(folder);
                FolderLogs.checkAbsent(folder, names);
                return names.stream()
                        .filter(name -> !isHidden(name))
                        .map(name -> existingEntry(io, folder + "/" + name))
                        .toList();
            }
            return visible(
                    folder,
                    Arrays.stream(path.getFileSystem().listStatus(path))
                            .map(Folders::entry)
                            .toList());
        } catch (IOException e) {
            throw FlinkFileIO.failure("list", folder, e);
        }
    }

    private static List<FolderEntry> visible(String folder, List<FolderEntry> entries) {
        FolderLogs.checkAbsent(folder, entries.stream().map(FolderEntry::name).toList());
        return entries.stream().filter(entry -> !isHidden(entry.name())).toList();
    }

    private static FolderEntry entry(FileStatus status) {
        return new FolderEntry(
                status.getPath().getName(), status.isDir(), status.getLen(), status.getModificationTime(), null);
    }

    /** Whether a name belongs to a marker or a temporary file. A partition such as {@code _a=1} is not hidden. */
    public static boolean isHidden(String name) {
        return name.startsWith(".") || (name.startsWith("_") && !name.contains("="));
    }

    /** Deletes a folder named {@code column=value} if it is empty, and likewise its parents. Object stores have no empty folders. */
    public static void deletePartitionIfEmpty(FileIO io, String folder) {
        for (String each = folder;
                !StoreKind.isRemote(each)
                        && FileLocations.name(each).contains("=")
                        && names(each).isEmpty();
                each = each.substring(0, each.lastIndexOf('/'))) {
            io.deleteFile(each);
        }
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
