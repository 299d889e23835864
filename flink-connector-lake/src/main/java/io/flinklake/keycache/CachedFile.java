package io.flinklake.keycache;

import org.jspecify.annotations.Nullable;

/** What the cache knows of one data file. Only the thread that owns the cache changes it. */
final class CachedFile {
    final String path;
    final long rows;

    /** False once the file has left the table. Its entries are then ignored, until a merge drops them. */
    boolean live = true;

    /** The run that holds the file's entries; null if the file is not covered. */
    @Nullable
    HashRun run;

    /** The size of the file's entries. */
    long bytes;

    /** The time that has been spent on scans of the file, less a penalty for each fill that failed. */
    double scanNanos;

    CachedFile(String path, long rows) {
        this.path = path;
        this.rows = rows;
    }
}
