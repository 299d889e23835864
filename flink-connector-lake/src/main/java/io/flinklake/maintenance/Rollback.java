package io.flinklake.maintenance;

import io.flinklake.commit.TableUpdates;
import io.flinklake.commit.tombstone.TombstoneUpdate;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.schema.TableGeneration;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.util.SnapshotUtil;

/** Makes an earlier snapshot the current one. Later ones stay until they expire. */
public final class Rollback {

    private Rollback() {}

    /**
     * Rolls back to a snapshot, and returns the id of the one that was current. The snapshot need not be an ancestor of
     * the current one, so a rollback can be undone.
     */
    public static long to(TableLocation location, long wanted) {
        location.checkWritable();
        return TableUpdates.retrying(location, table -> {
            if (table.snapshot(wanted) == null || table.currentSnapshot() == null) {
                throw new ValidationException(
                        "Cannot roll %s back to snapshot %s: it has none with that id. Its $snapshots table lists them."
                                .formatted(location, wanted));
            }
            if (TableGeneration.isEarlier(table.snapshot(wanted), table.properties())
                    && !SnapshotUtil.schemaFor(table, wanted).sameSchema(table.schema())) {
                throw new ValidationException(
                        "Cannot roll %s back to snapshot %s: REPLACE TABLE has changed the columns or the key since, and a rollback restores only rows. Copy the snapshot into a new table, with FOR SYSTEM_TIME AS OF."
                                .formatted(location, wanted));
            }
            if (PrimaryKeys.isUnchecked(table.snapshot(wanted), table.properties())) {
                throw new ValidationException(
                        "Cannot roll %s back to snapshot %s: its primary key was added later, and the rows of that time may repeat it. Drop the key first."
                                .formatted(location, wanted));
            }
            long before = table.currentSnapshot().snapshotId();
            if (before != wanted) {
                // Iceberg's own rollback would commit through a transaction, which retries on a newer state without our
                // checks.
                TableOperations operations = ((HasTableOperations) table).operations();
                TableMetadata state = operations.current();
                new TombstoneUpdate(location, table, TombstoneFile.Kind.DELETED)
                        .rollBackTo(table.snapshot(wanted))
                        .commitWith(() -> operations.commit(
                                state,
                                TableMetadata.buildFrom(state)
                                        .setBranchSnapshot(wanted, SnapshotRef.MAIN_BRANCH)
                                        .build()));
            }
            return before;
        });
    }
}
