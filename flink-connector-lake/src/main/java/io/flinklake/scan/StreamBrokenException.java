package io.flinklake.scan;

import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.Advice;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Thrown when a stream cannot continue without skipping or misreading changes. It is not recoverable, because a restart
 * from the same state would fail in the same way.
 */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class StreamBrokenException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private static final String START_OVER = "To go on, " + Advice.START_OVER
            + ". Or start it with 'scan.startup.mode' = 'latest', which accepts the gap.";

    private final boolean isExpiry;

    private StreamBrokenException(TableLocation table, String why) {
        this(table, why, false);
    }

    private StreamBrokenException(TableLocation table, String why, boolean isExpiry) {
        super("Cannot go on streaming " + table + ": " + why);
        this.isExpiry = isExpiry;
    }

    /**
     * Whether expired snapshots are the cause. The stream may then still resume from an earlier position that a tag has
     * kept.
     */
    public boolean isExpiry() {
        return isExpiry;
    }

    public static StreamBrokenException expired(TableLocation table, String what) {
        return new StreamBrokenException(
                table,
                what + " has expired, so changes would be skipped. " + START_OVER
                        + " To prevent this, keep snapshots for longer, or set 'scan.consumer-id'. If that is set, first try"
                        + " a restore from the last checkpoint.",
                true);
    }

    public static StreamBrokenException rolledBack(TableLocation table, long position) {
        return new StreamBrokenException(
                table,
                "the stream has emitted snapshot " + position
                        + ", which is no part of the table's history now. The table was rolled back or replaced. "
                        + START_OVER);
    }

    public static StreamBrokenException rowsRemoved(TableLocation table, Snapshot commit) {
        return new StreamBrokenException(
                table,
                "it is 'append-only', but the commits up to snapshot " + commit.snapshotId()
                        + " removed or rewrote rows. "
                        + (SnapshotKinds.isErasure(commit)
                                ? "Restore the job with 'scan.frozen-changes' = 'skip', or "
                                : "To go on, ")
                        + Advice.START_OVER
                        + ". If that can happen again, read the table with 'append-only' = 'false'.");
    }

    public static StreamBrokenException schemaChanged(TableLocation table, String change) {
        return new StreamBrokenException(table, change + ". Change the DDL to fit the table, and start the job again.");
    }

    /** The failure for a state that cannot be restored. {@code why} must end with the remedy. */
    public static StreamBrokenException restoreRefused(TableLocation table, String why) {
        return new StreamBrokenException(table, why);
    }

    public static StreamBrokenException replaced(TableLocation table) {
        return new StreamBrokenException(table, "it was deleted or replaced. " + START_OVER);
    }

    public static StreamBrokenException fileGone(TableLocation table, NotFoundException cause) {
        StreamBrokenException broken = expired(table, "a file that it still needs is gone. Most likely its snapshot");
        broken.initCause(cause);
        return broken;
    }

    public static StreamBrokenException listedTwice(TableLocation table, String file) {
        return new StreamBrokenException(
                table,
                "it lists the data file " + file
                        + " twice, which Iceberg does not allow. Rewrite the table with INSERT OVERWRITE. "
                        + START_OVER);
    }
}
