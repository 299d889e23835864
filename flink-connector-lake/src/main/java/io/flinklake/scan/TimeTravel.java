package io.flinklake.scan;

import java.io.Serializable;
import java.time.Instant;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** Which snapshot to read. At most one component is set; with none, the current snapshot is read. */
public record TimeTravel(
        @Nullable Long snapshotId,
        @Nullable Instant time,
        @Nullable String tag) implements Serializable {
    public static final TimeTravel NOW = new TimeTravel(null, null);

    public TimeTravel(@Nullable Long snapshotId, @Nullable Instant time) {
        this(snapshotId, time, null);
    }

    /** The name of the option that selects this snapshot, for messages. */
    String option() {
        return tag != null ? "scan.tag" : time != null ? "scan.timestamp" : "scan.snapshot-id";
    }

    /** Null for a table that has no snapshot yet. */
    @Nullable
    Snapshot snapshot(Table table) {
        if (snapshotId != null) {
            Snapshot snapshot = table.snapshot(snapshotId);
            if (snapshot == null) {
                throw new ValidationException(
                        "Invalid 'scan.snapshot-id' %s: table %s has no such snapshot. It may have"
                                        .formatted(snapshotId, table.name())
                                + " expired; choose one that the table still lists. A restored stream needs no such option.");
            }
            return snapshot;
        }
        if (tag != null) {
            SnapshotRef ref = table.refs().get(tag);
            if (ref == null || !ref.isTag()) {
                throw new ValidationException(
                        "Invalid 'scan.tag' '%s': table %s has no such tag. Choose one that it has."
                                .formatted(tag, table.name()));
            }
            return table.snapshot(ref.snapshotId());
        }
        if (time != null) {
            Long id = SnapshotUtil.nullableSnapshotIdAsOfTime(table, time.toEpochMilli());
            Snapshot snapshot = id == null ? null : table.snapshot(id);
            if (snapshot == null) {
                throw new ValidationException(
                        "Invalid 'scan.timestamp' %s: table %s keeps no snapshot that old. Choose a later time. A restored stream needs no such option."
                                .formatted(time, table.name()));
            }
            return snapshot;
        }
        return table.currentSnapshot();
    }
}
