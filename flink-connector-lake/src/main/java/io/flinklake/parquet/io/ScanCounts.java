package io.flinklake.parquet.io;

import java.util.concurrent.atomic.AtomicLongArray;

/** Counters of what scans read and skipped. Any thread may update and read them. */
public final class ScanCounts {
    public enum Kind {
        FILES_READ,
        FILES_SKIPPED,
        ROW_GROUPS_READ,
        ROW_GROUPS_SKIPPED,
        /** Data pages that were decompressed. */
        PAGES_READ,
        /** The other data pages of the columns in use, in row groups that were read. */
        PAGES_SKIPPED,
        BYTES_READ,
        BYTES_SKIPPED,
        /** Index segments that could not be used, so that their data files were read instead. */
        INDEX_FALLBACKS,
        /** Keys that were loaded from equality delete files. */
        DELETE_KEYS_LOADED
    }

    private final AtomicLongArray counts = new AtomicLongArray(Kind.values().length);

    @SuppressWarnings("EnumOrdinal") // Only ever an index into this object's array.
    public void add(Kind kind, long amount) {
        counts.addAndGet(kind.ordinal(), amount);
    }

    @SuppressWarnings("EnumOrdinal")
    public long get(Kind kind) {
        return counts.get(kind.ordinal());
    }
}
