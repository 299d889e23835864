package io.flinklake.io;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.Path;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/** Tells whether two opened files have the same bytes, without reading them. It may say no where they do. */
final class FileVersions {
    /** A file system's clock ticks in steps, within one of which a file could change again unseen. */
    private static final Duration COARSEST_TICK = Duration.ofSeconds(2);

    private static final Pattern UNIQUE_NAME =
            Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}[^/]*$");

    private FileVersions() {}

    /** Null if it cannot be told. Ask before and after a file is opened, as it may be replaced in between. */
    static @Nullable String of(InputFile file, long length) {
        if (file instanceof FlinkInputFile) {
            return onDisk(new Path(file.location()), length);
        }
        // A catalog's table lists it, and Iceberg's writers never use such a name twice.
        return UNIQUE_NAME.matcher(file.location()).find() ? length + " " + file.location() : null;
    }

    /** No program can set the time of an inode's last change, so even a copy that keeps size and date shows. */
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
