package io.flinklake.maintenance.expire;

import io.flinklake.commit.TableUpdates;
import io.flinklake.commit.UnfinishedCommitException;
import io.flinklake.metastore.TableLocation;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;

/** The Iceberg tags that keep the snapshots which a stream still needs from expiring. */
public record ConsumerTag(TableLocation location, String consumerId) {
    /** Consumer tags have prefixes of their own, so that a user's tag is never moved. */
    private static final String POSITION = "lake-consumer-";

    private static final String READING = "lake-reading-";

    /**
     * The snapshots that a stream still needs.
     *
     * @param position the snapshot up to which it has emitted all changes; null until its backfill is complete
     * @param reading the snapshot whose changes it is currently reading; null for none
     */
    public record Needs(@Nullable Long position, @Nullable Long reading) {}

    /** The snapshots that the tags of all consumers keep. */
    public static Stream<Snapshot> snapshotsIn(Table table) {
        return table.refs().entrySet().stream()
                .filter(ref -> consumerOf(ref.getKey()).isPresent())
                .map(ref -> table.snapshot(ref.getValue().snapshotId()));
    }

    /** The id of the consumer that a tag belongs to; empty for any other tag. */
    public static Optional<String> consumerOf(String tag) {
        return Stream.of(POSITION, READING)
                .filter(tag::startsWith)
                .map(prefix -> tag.substring(prefix.length()))
                .findFirst();
    }

    public OptionalLong position() {
        SnapshotRef tag = location.load().refs().get(name());
        return tag == null ? OptionalLong.empty() : OptionalLong.of(tag.snapshotId());
    }

    /**
     * Moves the tags to the given snapshots. Returns false if the commit could not be finished, for example under heavy
     * contention.
     */
    public boolean moveTo(Needs needs) {
        try {
            return TableUpdates.retrying(location, table -> {
                TableOperations operations = ((HasTableOperations) table).operations();
                TableMetadata state = operations.current();
                TableMetadata.Builder next = TableMetadata.buildFrom(state);
                boolean moved = move(state, next, name(), needs.position());
                moved |= move(state, next, READING + consumerId, needs.reading());
                if (moved) {
                    operations.commit(state, next.build());
                }
                return true;
            });
        } catch (TableException e) {
            if (e.getCause() instanceof UnfinishedCommitException) {
                return false;
            }
            throw e;
        }
    }

    public String name() {
        return POSITION + consumerId;
    }

    /**
     * Sets or removes one tag, and returns whether that changes anything. The tag stays where it is if the wanted
     * snapshot has already expired.
     */
    private static boolean move(TableMetadata table, TableMetadata.Builder next, String name, @Nullable Long snapshot) {
        SnapshotRef tag = table.refs().get(name);
        if (Objects.equals(snapshot, tag == null ? null : tag.snapshotId())
                || (snapshot != null && table.snapshot(snapshot) == null)) {
            return false;
        }
        if (snapshot == null) {
            next.removeRef(name);
        } else {
            next.setRef(
                    name,
                    (tag == null ? SnapshotRef.tagBuilder(snapshot) : SnapshotRef.builderFrom(tag, snapshot)).build());
        }
        return true;
    }
}
