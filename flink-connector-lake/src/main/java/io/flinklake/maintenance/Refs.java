package io.flinklake.maintenance;

import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.TableUpdates;
import io.flinklake.maintenance.expire.ConsumerTag;
import io.flinklake.metastore.Branches;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.metastore.branch.BranchOperations;
import io.flinklake.metastore.branch.BranchProperties;
import io.flinklake.schema.Waterline;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Creates, drops and moves the tags and branches of a table. Each method returns the id of the ref's snapshot. */
public record Refs(TableLocation location) {
    /** Tags a snapshot, or else the current one. A tag with a retention is dropped by the first expiry after its snapshot is that old. */
    public long createTag(String name, @Nullable Long snapshotId, @Nullable Duration retention) {
        return commit(table -> {
            checkIsFree(table, name);
            long id = snapshot(table, snapshotId);
            SnapshotRef.Builder tag = SnapshotRef.tagBuilder(id)
                    .maxRefAgeMs(retention == null ? null : Long.valueOf(Math.max(1, retention.toMillis())));
            change(table, next -> next.setRef(name, tag.build()));
            return id;
        });
    }

    /** Starts a branch at a snapshot, or else at the current one. If the table has none, the branch starts with an empty one. */
    public long createBranch(String name, @Nullable Long snapshotId) {
        return commit(table -> {
            checkIsFree(table, name);
            if (snapshotId == null && table.currentSnapshot() == null) {
                SnapshotCommit.commit(table.newFastAppend().toBranch(name));
            } else {
                change(
                        table,
                        next -> next.setRef(
                                name,
                                SnapshotRef.branchBuilder(snapshot(table, snapshotId))
                                        .build()));
            }
            return table.snapshot(name).snapshotId();
        });
    }

    public long dropTag(String name) {
        return drop(name, SnapshotRef::isTag, "tag");
    }

    public long dropBranch(String name) {
        return drop(name, SnapshotRef::isBranch, "branch");
    }

    /** A branch's snapshot before and after a fast-forward; the former is null if the branch had none. */
    public record Move(@Nullable Long from, long to) {}

    /** Moves a branch to the snapshot of another ref, which must descend from the branch's own. */
    public Move fastForward(String branch, String to) {
        location.checkWritable();
        return TableUpdates.retrying(location, table -> {
            long target = existing(table, to, any -> true, "branch or tag").snapshotId();
            Long from = branch.equals(SnapshotRef.MAIN_BRANCH) && table.currentSnapshot() == null
                    ? null
                    : existing(table, branch, SnapshotRef::isBranch, "branch").snapshotId();
            if (from != null && SnapshotCommit.between(from, target, table).isEmpty()) {
                throw new ValidationException(
                        "Cannot fast-forward '%s' of table %s to '%s': '%1$s' has commits that '%3$s' lacks, or the snapshots between them have expired. Start a new branch from '%1$s', and write the changes again."
                                .formatted(branch, location, to));
            }
            Branches.checkFitsDefinition(location, state(table), to);
            if (from == null || from != target) {
                change(
                        table,
                        next -> next.setBranchSnapshot(target, branch).setProperties(carriedOver(table, branch, to)));
            }
            return new Move(from, target);
        });
    }

    /** The waterline and the tombstones that a branch takes on with the commits of another ref. It keeps its own too. */
    private static Map<String, String> carriedOver(Table table, String branch, String from) {
        Map<String, String> own = BranchProperties.seenBy(branch, table.properties());
        Map<String, String> theirs = BranchProperties.seenBy(from, table.properties());
        Map<String, String> merged = new HashMap<>();
        Stream.of(own, theirs)
                .flatMap(properties -> Stream.ofNullable(properties.get(Waterline.LEVEL)))
                .max(Comparator.comparingLong(Long::parseLong))
                .ifPresent(level -> merged.put(BranchProperties.storedName(Waterline.LEVEL, branch), level));
        for (TombstoneFile.Kind kind : TombstoneFile.Kind.values()) {
            List<TombstoneFile> files = Stream.concat(kind.in(own).stream(), kind.in(theirs).stream())
                    .distinct()
                    .toList();
            if (!files.equals(kind.in(own))) {
                merged.put(BranchProperties.storedName(kind.property(), branch), TombstoneFile.format(files));
            }
        }
        return merged;
    }

    private long drop(String name, Predicate<SnapshotRef> isOfKind, String kind) {
        checkName(name);
        return commit(table -> {
            long id = existing(table, name, isOfKind, kind).snapshotId();
            change(
                    table,
                    next -> next.removeRef(name).removeProperties(BranchProperties.ownedBy(name, table.properties())));
            return id;
        });
    }

    private long commit(TableUpdates.Attempt<Long> attempt) {
        location.checkWritable();
        return TableUpdates.once(location, attempt);
    }

    /** Iceberg's own API for refs commits through a transaction, which would retry on a newer state without our checks. */
    private static void change(Table table, UnaryOperator<TableMetadata.Builder> change) {
        ((HasTableOperations) table)
                .operations()
                .commit(
                        state(table),
                        change.apply(TableMetadata.buildFrom(state(table))).build());
    }

    private static TableMetadata state(Table table) {
        return ((HasTableOperations) table).operations().current();
    }

    private long snapshot(Table table, @Nullable Long id) {
        Snapshot snapshot = id == null ? table.currentSnapshot() : table.snapshot(id);
        if (snapshot == null) {
            throw new ValidationException("Cannot find %s of table %s. Its $snapshots table lists those that it has."
                    .formatted(id == null ? "a current snapshot" : "snapshot " + id, location));
        }
        return snapshot.snapshotId();
    }

    private SnapshotRef existing(Table table, String name, Predicate<SnapshotRef> isOfKind, String kind) {
        SnapshotRef ref = table.refs().get(name);
        if (ref == null || !isOfKind.test(ref)) {
            throw new ValidationException("Cannot find %s '%s' of table %s. Its $refs table lists those that it has."
                    .formatted(kind, name, location));
        }
        return ref;
    }

    private void checkIsFree(Table table, String name) {
        checkName(name);
        if (table.refs().containsKey(name)) {
            throw new ValidationException(
                    "Cannot create '%s' in table %s: a tag or branch of that name already exists. Drop it, or choose another name."
                            .formatted(name, location));
        }
    }

    private static void checkName(String name) {
        if (name.isBlank() || name.equals(SnapshotRef.MAIN_BRANCH) || name.equals(BranchOperations.REAL_MAIN)) {
            throw new ValidationException(
                    "Invalid name '%s' for a tag or branch: it is blank or reserved. Choose another.".formatted(name));
        } else if (ConsumerTag.consumerOf(name).isPresent()) {
            throw new ValidationException(
                    "Invalid name '%s' for a tag or branch: such names belong to the consumer ids of streams. Choose another, or call drop_consumer."
                            .formatted(name));
        }
    }
}
