package io.flinklake.io;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Lists all files beneath a folder, with their modification times. */
public final class StoredFiles {
    private static final Pattern METADATA = Pattern.compile("(.*/)metadata/[^/]*\\.metadata\\.json(\\.gz)?");

    private StoredFiles() {}

    /**
     * Lists the files recursively and unordered; none if there is no such folder. Links to folders are not followed.
     */
    public static List<FileInfo> beneath(FileIO io, String folder) {
        List<FileInfo> found = new ArrayList<>();
        if (io instanceof SupportsPrefixOperations store) {
            store.listPrefix(folder + "/").forEach(found::add);
        } else {
            collect(folder, found);
        }
        return found;
    }

    public static boolean isMetadataFile(String name) {
        return MetadataFolder.isMetadataFile(name);
    }

    /** The folders, each with a trailing slash, of the tables that have a metadata file among these files. */
    public static Set<String> tablesAmong(List<FileInfo> files) {
        return files.stream()
                .map(file -> METADATA.matcher(file.location()))
                .filter(Matcher::matches)
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    private static void collect(String folder, List<FileInfo> found) {
        for (String name : Folders.names(folder)) {
            String location = folder + "/" + name;
            Path path = new Path(location);
            try {
                FileStatus status = path.getFileSystem().getFileStatus(path);
                if (!status.isDir()) {
                    found.add(new FileInfo(location, status.getLen(), status.getModificationTime()));
                } else if (!LocalDisk.holds(path) || !Files.isSymbolicLink(LocalDisk.file(path))) {
                    collect(location, found);
                }
            } catch (FileNotFoundException e) {
                // The file was deleted after the listing.
            } catch (IOException e) {
                throw FlinkFileIO.failure("reach", location, e);
            }
        }
    }
}
