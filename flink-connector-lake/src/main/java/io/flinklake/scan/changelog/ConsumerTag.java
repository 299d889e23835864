package io.flinklake.scan.changelog;

import io.flinklake.metastore.TableLocation;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;

/** The Iceberg tags that keep the snapshots which a stream still needs from expiring. */
public record ConsumerTag(TableLocation location, String consumerId) {
    /** So that no tag of the user's own is ever moved. */
    private static final String POSITION = "lake-consumer-";

    private static final String READING = "lake-reading-";

    /**
     * What a stream needs.
     *
     * @param position the snapshot up to which it has emitted all; null until its backfill is out
     * @param reading the snapshot whose changes it is in the middle of; null for none
     */
    public record Needs(@Nullable Long position, @Nullable Long reading) {}

    /** The snapshots that the tags of all consumers keep. */
    public static Stream<Snapshot> snapshotsIn(Table table) {
        return table.refs().entrySet().stream()
                .filter(ref -> ref.getKey().startsWith(POSITION) || ref.getKey().startsWith(READING))
                .map(ref -> table.snapshot(ref.getValue().snapshotId()));
    }

    public OptionalLong position() {
        SnapshotRef tag = location.load().refs().get(name());
        return tag == null ? OptionalLong.empty() : OptionalLong.of(tag.snapshotId());
    }

    /** False if writers came first on every try. */
    public boolean moveTo(Needs needs) {
        Table table = location.load();
        try {
            ManageSnapshots refs = table.manageSnapshots();
            boolean moved = move(table, refs, name(), needs.position());
            moved |= move(table, refs, READING + consumerId, needs.reading());
            if (moved) {
                refs.commit();
            }
            return true;
        } catch (CommitFailedException | CommitStateUnknownException e) {
            return false;
        }
    }

    public String name() {
        return POSITION + consumerId;
    }

    /** A snapshot that has expired is beyond help, and is passed over. */
    private static boolean move(Table table, ManageSnapshots refs, String name, @Nullable Long snapshot) {
        SnapshotRef tag = table.refs().get(name);
        if (Objects.equals(snapshot, tag == null ? null : tag.snapshotId())
                || (snapshot != null && table.snapshot(snapshot) == null)) {
            return false;
        }
        if (snapshot == null) {
            refs.removeTag(name);
        } else if (tag == null) {
            refs.createTag(name, snapshot);
        } else {
            refs.replaceTag(name, snapshot);
        }
        return true;
    }
}
