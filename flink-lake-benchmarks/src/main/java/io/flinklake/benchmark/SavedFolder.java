package io.flinklake.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/** The untouched state of a folder of tables. It is kept on disk, so that it outlives an interrupted run. */
record SavedFolder(Path folder) {
    void save() throws IOException {
        mirror(folder, copy());
    }

    /** Puts the files back under their old paths, which Iceberg's metadata holds. */
    void restore() throws IOException {
        mirror(copy(), folder);
    }

    /** Whether the tables were saved to the end, judged by a file that was written after them. */
    boolean holds(String marker) {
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
