package io.flinklake.io;

import io.flinklake.io.store.ImmutableFiles;
import io.flinklake.io.store.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.fs.Path;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/**
 * Derives a version string that proves two opened files identical without reading them. Identical files may still get
 * different versions, or none.
 */
final class FileVersions {
    /** The coarsest timestamp resolution of a file system. A file could change twice within it unnoticed. */
    private static final Duration COARSEST_TICK = Duration.ofSeconds(2);

    private FileVersions() {}

    /**
     * The file's version, or null if it cannot be determined. Call this both before and after opening the file, since
     * it may be replaced in between.
     */
    static @Nullable String of(InputFile file, long length) {
        if (file instanceof FlinkInputFile && !StoreKind.isRemote(file.location())) {
            return onDisk(new Path(file.location()), length);
        }

        return ImmutableFiles.hasUniqueName(file.location()) ? length + " " + file.location() : null;
    }

    /**
     * The version of a local file, from its inode and ctime. No program can set a ctime, so this detects even a
     * replacement that keeps the size and modification time.
     */
    private static @Nullable String onDisk(Path path, long length) {
        try {
            if (!LocalDisk.holds(path)) {
                return null;
            }
            java.nio.file.Path file = LocalDisk.file(path);
            Map<String, Object> inode = Files.readAttributes(file, "unix:dev,ino,ctime");
            return inode.get("ctime") instanceof FileTime changed
                            && changed.toMillis() < System.currentTimeMillis() - COARSEST_TICK.toMillis()
                    ? length + " " + inode.get("dev") + " " + inode.get("ino") + " " + changed.to(TimeUnit.NANOSECONDS)
                            + " " + file
                    : null;
        } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
            return null;
        }
    }
}
