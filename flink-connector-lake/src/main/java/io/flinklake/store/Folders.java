package io.flinklake.store;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/** Lists folders, also while other processes change them. */
public final class Folders {
    private Folders() {}

    /** The names in a folder, in no order; none if there is no such folder. */
    public static List<String> names(String folder) {
        Path path = new Path(folder);
        try {
            if (LocalDisk.holds(path)) {
                // Flink's local listing fails on a name with a colon, and on a file deleted meanwhile.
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

    /** Whether a name is that of a marker or of scratch space; {@code _a=1} is a partition. */
    public static boolean isHidden(String name) {
        return name.startsWith(".") || (name.startsWith("_") && !name.contains("="));
    }
}
