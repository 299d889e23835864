package io.flinklake.scan.changelog;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a table's history whose changes a stream emits together.
 *
 * @param from the snapshot before it; null if it starts from nothing
 * @param to the snapshot after it; null if the table has none yet
 */
public record SnapshotRange(
        Kind kind, @Nullable Long from, @Nullable Long to) implements Serializable {
    /** How its changes are found. The names are stored in savepoints. */
    public enum Kind {
        /** There are none. */
        NOTHING,
        /** They are all the rows of {@code to}. */
        SNAPSHOT,
        /** They are the files that its appends added. Its other commits are compactions. */
        APPENDS,
        /** They are what tells its two ends apart. */
        DIFFERENCE
    }

    public static SnapshotRange at(@Nullable Long snapshot) {
        return new SnapshotRange(Kind.NOTHING, snapshot, snapshot);
    }

    public static SnapshotRange allOf(@Nullable Long snapshot) {
        return snapshot == null ? at(null) : new SnapshotRange(Kind.SNAPSHOT, null, snapshot);
    }
}
