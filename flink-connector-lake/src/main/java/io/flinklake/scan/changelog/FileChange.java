package io.flinklake.scan.changelog;

import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import java.util.List;

/**
 * What happened to the rows of one data file in a {@link SnapshotRange}.
 *
 * @param file with its deletes at the end of the span, or at the start if it is gone
 * @param earlierDeletes those at the start, if the kind is {@code DELETES_CHANGED}
 * @param sequenceNumber that of the commit which wrote its rows
 */
public record FileChange(Kind kind, FileTask file, List<DeleteSource> earlierDeletes, long sequenceNumber) {
    /** The names are stored in savepoints. */
    public enum Kind {
        /** It came in a span that takes no row away. */
        APPENDED,
        /** It came, perhaps with rows of a file that went. */
        ADDED,
        REMOVED,
        DELETES_CHANGED
    }
}
