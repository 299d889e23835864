package io.flinklake.store.scan;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a table's history whose changes a stream emits together.
 *
 * @param from the snapshot before it; null if it starts from nothing
 * @param to the snapshot after it; null if the table has none yet
 */
public record Span(Kind kind, @Nullable Long from, @Nullable Long to) implements Serializable {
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

    public static Span at(@Nullable Long snapshot) {
        return new Span(Kind.NOTHING, snapshot, snapshot);
    }

    public static Span allOf(@Nullable Long snapshot) {
        return snapshot == null ? at(null) : new Span(Kind.SNAPSHOT, null, snapshot);
    }
}
