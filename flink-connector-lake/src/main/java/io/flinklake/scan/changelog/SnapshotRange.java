package io.flinklake.scan.changelog;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A range of a table's history whose changes a stream emits together.
 *
 * @param from the snapshot before the range (exclusive); null if the range starts from an empty table
 * @param to the last snapshot of the range (inclusive); null if the table has none yet
 */
public record SnapshotRange(
        Kind kind, @Nullable Long from, @Nullable Long to) implements Serializable {
    /** How the range's changes are found. The constants' names are stored in savepoints. */
    public enum Kind {
        /** The range has no changes. */
        NOTHING,
        /** The changes are all the rows of the snapshot {@code to}. */
        SNAPSHOT,
        /** The changes are the files that the range's appends added. Its other commits are compactions or {@link IgnoredRemovals}. */
        APPENDS,
        /** The changes are found by comparing the live files and deletes of {@code from} and {@code to}. */
        DIFFERENCE
    }

    public static SnapshotRange at(@Nullable Long snapshot) {
        return new SnapshotRange(Kind.NOTHING, snapshot, snapshot);
    }

    public static SnapshotRange allOf(@Nullable Long snapshot) {
        return snapshot == null ? at(null) : new SnapshotRange(Kind.SNAPSHOT, null, snapshot);
    }
}
