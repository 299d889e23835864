package io.flinklake.scan.changelog;

import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import java.util.List;

/**
 * What happened to the rows of one data file in a {@link SnapshotRange}.
 *
 * @param file the file with its deletes at the end of the range, or at the start if it was removed
 * @param earlierDeletes the deletes at the start of the range, if the kind is {@code DELETES_CHANGED}
 * @param sequenceNumber the data sequence number of the file
 * @param rows an estimate of the number of rows that were added or removed
 */
public record FileChange(Kind kind, FileTask file, List<DeleteSource> earlierDeletes, long sequenceNumber, long rows) {
    /** The kind of change. The constants' names are stored in savepoints. */
    public enum Kind {
        /** The file was added in a range that removes no row. */
        APPENDED,
        /** The file was added, and may hold rows that were rewritten from a removed file. */
        ADDED,
        REMOVED,
        DELETES_CHANGED
    }
}
