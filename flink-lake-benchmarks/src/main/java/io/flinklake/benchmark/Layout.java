package io.flinklake.benchmark;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/** The file layout that an engine really wrote. It is read from the footers, since writers ignore some settings. */
public record Layout(int files, long rowGroups, String codec, long bytes) {
    public static Layout of(Path folder, DuckDbEngine duckDb) throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(folder)) {
            files = all.filter(Layout::isDataFile).toList();
        }
        Row footers = duckDb.query(
                        """
                        SELECT count(DISTINCT (file_name, row_group_id))::VARCHAR, lower(mode(compression))
                        FROM parquet_metadata([%s])
                        """.formatted(files.stream().map(DuckDbEngine::literal).collect(joining(", "))))
                .rows()
                .get(0);
        long bytes = files.stream().mapToLong(file -> file.toFile().length()).sum();
        return new Layout(files.size(), Long.parseLong(footers.getFieldAs(0)), footers.getFieldAs(1), bytes);
    }

    private static boolean isDataFile(Path file) {
        // The filesystem connector gives its files no extension.
        return file.getFileName().toString().matches("part-.*|[^.].*\\.parquet");
    }
}
