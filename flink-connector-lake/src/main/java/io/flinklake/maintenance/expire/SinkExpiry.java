package io.flinklake.maintenance.expire;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.HistoryDefaults;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The snapshot expiry of a streaming sink, as its options ask for it. An option that is not set is null.
 *
 * @param enabled by default, whether the table has the {@link HistoryDefaults} or one of the limits is set
 * @param retainLast how many of the newest snapshots stay whatever their age
 * @param retainMax how many snapshots stay at most, even if they are not old
 */
public record SinkExpiry(
        @Nullable Boolean enabled,
        @Nullable Duration olderThan,
        int retainLast,
        @Nullable Integer retainMax) implements Serializable {
    /** The default of {@code retainMax}. Every commit rewrites the list of all snapshots, at about 1 KB for each. */
    public static final int DEFAULT_RETAIN_MAX = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(SinkExpiry.class);

    /** An expiry waits until it can remove one in this many snapshots, because it costs a commit of its own. */
    private static final int BATCH_SHARE = 20;

    public boolean appliesTo(Table table) {
        if (enabled != null) {
            return enabled;
        }
        return olderThan != null
                || retainMax != null
                || (HistoryDefaults.expiresSnapshots(table.properties()) && OwnFiles.mayDelete(table));
    }

    /**
     * Expires snapshots if enough of them are due.
     *
     * @param commitLock held during each commit
     */
    public void run(TableLocation written, Lock commitLock) {
        TableLocation location = written.main();
        String branch = written.branch();
        Table table = location.load();
        if (Boolean.TRUE.equals(enabled) && OwnFiles.mayDelete(table)) {
            storeDefaults(location, table, commitLock);
        }
        long all = StreamSupport.stream(table.snapshots().spliterator(), false).count();
        if (choose(table, branch).apply().size() > all / BATCH_SHARE
                || !excess(table, branch).isEmpty()) {
            SnapshotExpiry.run(location, commitLock, () -> neighbours(location), state -> choose(state, branch));
        }
    }

    /** The tables that may share files with this one. A job that may not list them still has to expire snapshots. */
    private static Stream<TableLocation> neighbours(TableLocation location) {
        try {
            return location.neighbours().toList().stream();
        } catch (RuntimeException e) {
            LOG.warn("Cannot tell whether other tables share files with {}", location, e);
            return Stream.empty();
        }
    }

    /** Gives an existing table the defaults of a new one, so that it also deletes its old metadata files. */
    private static void storeDefaults(TableLocation location, Table table, Lock commitLock) {
        if (!HistoryDefaults.expiresSnapshots(table.properties())) {
            TableUpdates.retrying(location, commitLock, state -> {
                UpdateProperties update = state.updateProperties();
                HistoryDefaults.PROPERTIES.forEach(
                        (name, value) -> update.set(name, state.properties().getOrDefault(name, value)));
                update.commit();
                return state;
            });
        }
    }

    /**
     * Chooses the snapshots to expire. It keeps the one that was current at the cut-off time. After an idle period that
     * snapshot is old, but a stream that is only a moment behind still needs it to read the next commit.
     */
    private ExpireSnapshots choose(Table table, String branch) {
        long cutOff = SnapshotExpiry.cutOff(ageMillis(table));
        long before = history(table, branch).stream()
                .mapToLong(Snapshot::timestampMillis)
                .filter(time -> time < cutOff)
                .findFirst()
                .orElse(cutOff);
        ExpireSnapshots expiry = table.expireSnapshots()
                .expireOlderThan(Math.min(before, SnapshotExpiry.neededSince(table)))
                .retainLast(leastCount(table, branch));
        excess(table, branch).forEach(snapshot -> expiry.expireSnapshotId(snapshot.snapshotId()));
        return expiry;
    }

    private long ageMillis(Table table) {
        long stored = PropertyUtil.propertyAsLong(
                table.properties(),
                TableProperties.MAX_SNAPSHOT_AGE_MS,
                olderThan == null ? TableProperties.MAX_SNAPSHOT_AGE_MS_DEFAULT : 0);
        return olderThan == null ? stored : Math.max(stored, olderThan.toMillis());
    }

    private int leastCount(Table table, String branch) {
        SnapshotRef head = table.refs().get(branch);
        int ofBranch = head == null ? 1 : Objects.requireNonNullElse(head.minSnapshotsToKeep(), 1);
        int ofTable = PropertyUtil.propertyAsInt(table.properties(), TableProperties.MIN_SNAPSHOTS_TO_KEEP, 1);
        return Math.max(retainLast, Math.max(ofBranch, ofTable));
    }

    /**
     * The oldest tenth of the branch's snapshots once it is close to the most that may stay, and otherwise none.
     * The margin leaves room for the commits until the next expiry.
     */
    private List<Snapshot> excess(Table table, String branch) {
        int most = retainMax != null ? retainMax : olderThan == null ? DEFAULT_RETAIN_MAX : Integer.MAX_VALUE;
        List<Snapshot> history = history(table, branch);
        int kept = Math.max(most - most / 10, leastCount(table, branch));
        if (history.size() <= Math.max(kept + kept / BATCH_SHARE, most - most / BATCH_SHARE)
                || hasOwnAge(table, branch)) {
            return List.of();
        }
        Set<Long> referenced = new HashSet<>();
        table.refs().forEach((name, ref) -> {
            referenced.add(ref.snapshotId());
            if (ref.isBranch() && !name.equals(branch)) {
                SnapshotUtil.ancestorsOf(ref.snapshotId(), table::snapshot)
                        .forEach(ancestor -> referenced.add(ancestor.snapshotId()));
            }
        });
        long neededSince = SnapshotExpiry.neededSince(table);
        return history.subList(kept, history.size()).stream()
                .filter(snapshot -> !referenced.contains(snapshot.snapshotId()))
                .filter(snapshot -> snapshot.timestampMillis() < neededSince)
                .toList();
    }

    /** Whether the table itself says how long its snapshots stay, which no limit on their number may cut short. */
    private static boolean hasOwnAge(Table table, String branch) {
        return table.properties().containsKey(TableProperties.MAX_SNAPSHOT_AGE_MS)
                || requireNonNull(table.refs().get(branch)).maxSnapshotAgeMs() != null;
    }

    /** The snapshots of a branch, newest first. */
    private static List<Snapshot> history(Table table, String branch) {
        Snapshot head = table.snapshot(branch);
        return head == null
                ? List.of()
                : StreamSupport.stream(
                                SnapshotUtil.ancestorsOf(head.snapshotId(), table::snapshot)
                                        .spliterator(),
                                false)
                        .toList();
    }
}
