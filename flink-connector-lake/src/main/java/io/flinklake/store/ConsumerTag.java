package io.flinklake.store;

import java.util.OptionalLong;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

/** The Iceberg tag that keeps the snapshot at a stream's position from expiring. */
public record ConsumerTag(TableLocation location, String consumerId) {
    /** So that no tag of the user's own is ever moved. */
    private static final String PREFIX = "lake-consumer-";

    public OptionalLong position() {
        SnapshotRef tag = location.load().refs().get(name());
        return tag == null ? OptionalLong.empty() : OptionalLong.of(tag.snapshotId());
    }

    /** False if writers came first on every try. A snapshot that has expired is beyond help, and is passed over. */
    public boolean moveTo(long snapshotId) {
        Table table = location.load();
        SnapshotRef tag = table.refs().get(name());
        if (table.snapshot(snapshotId) == null || (tag != null && tag.snapshotId() == snapshotId)) {
            return true;
        }
        try {
            ManageSnapshots refs = table.manageSnapshots();
            (tag == null ? refs.createTag(name(), snapshotId) : refs.replaceTag(name(), snapshotId)).commit();
            return true;
        } catch (CommitFailedException | CommitStateUnknownException e) {
            return false;
        }
    }

    public String name() {
        return PREFIX + consumerId;
    }
}
