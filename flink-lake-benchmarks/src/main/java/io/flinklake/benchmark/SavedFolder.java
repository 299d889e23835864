package io.flinklake.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/** A backup of a folder of tables, taken before any change. It is on disk, so it survives an interrupted run. */
public record SavedFolder(Path folder) {
    public void save() throws IOException {
        mirror(folder, copy());
    }

    /** Puts the files back under their old paths, which Iceberg's metadata holds. */
    public void restore() throws IOException {
        mirror(copy(), folder);
    }

    /** Whether the backup is complete, judged by a marker file that was written after the tables. */
    public boolean holds(String marker) {
        return Files.exists(copy().resolve(marker));
    }

    private Path copy() {
        return folder.resolveSibling(folder.getFileName() + "-untouched");
    }

    private static void mirror(Path from, Path to) throws IOException {
        Path unfinished = to.resolveSibling(to.getFileName() + "-unfinished");
        FileUtils.deleteDirectory(to.toFile());
        FileUtils.deleteDirectory(unfinished.toFile());
        try (Stream<Path> all = Files.walk(from)) {
            for (Path source : all.toList()) {
                Path target = unfinished.resolve(from.relativize(source));
                if (source.toString().endsWith(".parquet")) {
                    // Data files never change. Others may, such as the hints that name the latest snapshot.
                    Files.createLink(target, source);
                } else {
                    Files.copy(source, target);
                }
            }
        }
        Files.move(unfinished, to);
    }
}
