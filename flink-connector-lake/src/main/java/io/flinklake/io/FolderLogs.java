package io.flinklake.io;

import java.util.Collection;
import java.util.List;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;

/** The logs in which other systems list the valid files of a folder. Without its log, such a folder gives wrong rows. */
public final class FolderLogs {
    private static final String SPARK_STREAM = "_spark_metadata";

    public static final List<String> NAMES = List.of("_delta_log", ".hoodie", SPARK_STREAM);

    private FolderLogs() {}

    /** Refuses to read a folder with these entries as plain Parquet. */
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

    /** The same for the folders above one that is a partition, named {@code column=value}. */
    public static void checkAbsentAbove(String folder) {
        for (Path path = new Path(folder);
                path.getName().contains("=") && path.getParent() != null;
                path = path.getParent()) {
            checkAbsent(
                    path.getParent().toString(), Folders.names(path.getParent().toString()));
        }
    }
}
