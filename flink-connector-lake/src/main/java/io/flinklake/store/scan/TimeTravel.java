package io.flinklake.store.scan;

import java.io.Serializable;
import java.time.Instant;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** Which snapshot to read. At most one of the two is set; with neither, the current one. */
public record TimeTravel(
        @Nullable Long snapshotId, @Nullable Instant time) implements Serializable {
    public static final TimeTravel NOW = new TimeTravel(null, null);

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
