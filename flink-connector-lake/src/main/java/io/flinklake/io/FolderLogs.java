package io.flinklake.io;

import java.util.Collection;
import java.util.List;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.io.FileIO;

/**
 * Detects the logs in which Delta, Hudi and Spark streams list a folder's valid files. Reading such a folder as plain
 * Parquet would give wrong rows.
 */
public final class FolderLogs {
    private static final String SPARK_STREAM = "_spark_metadata";

    public static final List<String> NAMES = List.of("_delta_log", ".hoodie", SPARK_STREAM);

    private FolderLogs() {}

    /** Throws if a folder's entries include such a log. */
    public static void checkAbsent(String folder, Collection<String> entries) {
        if (entries.contains(SPARK_STREAM)) {
            throw new ValidationException(
                    "Cannot open %s: a Spark stream writes it, and only its %s tells committed files from those of failed tasks. Copy the rows with Spark."
                            .formatted(folder, SPARK_STREAM));
        }
        if (entries.stream().anyMatch(NAMES::contains)) {
            throw new ValidationException(
                    "Cannot open %s: it is a Delta or Hudi table, whose files also hold deleted rows. Use that format's connector."
                            .formatted(folder));
        }
    }

    /** Checks the parent folders too, for a folder that is a partition named {@code column=value}. */
    public static void checkAbsentAbove(FileIO io, String folder) {
        for (Path path = new Path(folder);
                path.getName().contains("=") && path.getParent() != null;
                path = path.getParent()) {
            checkAbsent(
                    path.getParent().toString(),
                    Folders.names(io, path.getParent().toString()));
        }
    }
}
