package io.flinklake.e2e.longrun;

import java.io.File;
import java.nio.file.Path;
import java.util.stream.Stream;

final class Disk {
    private Disk() {}

    /** The bytes of all files below a folder. A file that is deleted meanwhile counts as empty. */
    static long bytesIn(Path folder) {
        File[] entries = folder.toFile().listFiles();
        return entries == null
                ? folder.toFile().length()
                : Stream.of(entries).mapToLong(entry -> bytesIn(entry.toPath())).sum();
    }
}
