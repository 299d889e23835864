package io.flinklake.benchmark.reader;

import java.io.IOException;
import java.nio.file.Path;

/** The readers that are compared. A cold reader starts without the footer and the page indexes. */
public enum Reader {
    ROW_GROUPS,
    PAGES_COLD,
    PAGES_CACHED,
    PARQUET_JAVA_COLD,
    PARQUET_JAVA_CACHED;

    Reads on(FileShape shape, Path folder) throws IOException {
        return switch (this) {
            case ROW_GROUPS, PAGES_COLD, PAGES_CACHED -> new LakeReads(this, shape, folder);
            case PARQUET_JAVA_CACHED -> new ParquetJavaReads(shape, folder);
            case PARQUET_JAVA_COLD ->
                selected -> {
                    try (Reads reads = new ParquetJavaReads(shape, folder)) {
                        return reads.sum(selected);
                    }
                };
        };
    }
}
