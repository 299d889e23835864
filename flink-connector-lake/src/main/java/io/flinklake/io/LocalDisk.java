package io.flinklake.io;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.OperatingSystem;

/** What a local disk offers or needs beyond Flink's file system interface. */
public final class LocalDisk {
    private LocalDisk() {}

    public static boolean holds(Path path) throws IOException {
        return "file".equals(path.getFileSystem().getUri().getScheme());
    }

    static java.nio.file.Path file(Path path) {
        return new File(path.getPath()).toPath();
    }

    /** Syncs a folder, so that its directory entries survive a power failure. */
    public static void syncFolder(Path folder) throws IOException {
        // Windows cannot open a folder as a channel.
        if (!OperatingSystem.isWindows()) {
            try (FileChannel channel = FileChannel.open(file(folder), StandardOpenOption.READ)) {
                channel.force(true);
            }
        }
    }

    /**
     * Deletes the {@code .crc} file that Hadoop keeps beside a local file. Hadoop would reject new content that does
     * not match the old checksum.
     */
    public static void dropHadoopChecksum(Path path) throws IOException {
        Files.deleteIfExists(file(path).resolveSibling("." + path.getName() + ".crc"));
    }
}
