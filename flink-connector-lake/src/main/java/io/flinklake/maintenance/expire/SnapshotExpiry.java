package io.flinklake.maintenance.expire;

import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.NeededFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.schema.DeclaredTable;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Removes old snapshots, and then the files that only they needed. Tags and branches keep theirs.
 *
 * @param retainLast how many of the newest snapshots stay whatever their age
 */
public record SnapshotExpiry(Duration olderThan, int retainLast) implements Serializable {
    /** What was removed. */
    public record Result(long snapshots, long files) {}

    public Result run(TableLocation location) {
        long before = cutOff(olderThan.toMillis());
        return run(location, new ReentrantLock(), state -> before, state -> retainLast);
    }

    /**
     * For a sink, which keeps at least what the table's {@code history.expire.*} properties ask for. It also keeps the snapshot that was current at the cut-off. After a quiet time it is old, but a stream that is only a
     * moment behind still needs it to read the next commit.
     *
     * @param commitLock is held for the commit alone
     */
    public Result runAfterCommit(TableLocation location, Lock commitLock) {
        return run(
                location,
                commitLock,
                state -> {
                    long before = cutOff(Math.max(
                            olderThan.toMillis(),
                            PropertyUtil.propertyAsLong(state.properties(), TableProperties.MAX_SNAPSHOT_AGE_MS, 0)));
                    return StreamSupport.stream(
                                    SnapshotUtil.currentAncestors(state).spliterator(), false)
                            .mapToLong(Snapshot::timestampMillis)
                            .filter(time -> time < before)
                            .findFirst()
                            .orElse(before);
                },
                state -> Math.max(
                        retainLast,
                        PropertyUtil.propertyAsInt(state.properties(), TableProperties.MIN_SNAPSHOTS_TO_KEEP, 1)));
    }

    /** A snapshot of this very millisecond is as old as no time at all. */
    private static long cutOff(long ageMillis) {
        return System.currentTimeMillis() - ageMillis + 1;
    }

    private Result run(
            TableLocation location, Lock commitLock, ToLongFunction<Table> before, ToIntFunction<Table> retained) {
        location.checkWritable();
        Table table = location.load();
        OwnFiles own = OwnFiles.of(location, table, "expire snapshots");
        TableSupport.checkNotMoved(
                location, ((HasTableOperations) table).operations().current());
        Table earlier = new BaseTable(
                new StaticTableOperations(
                        ((HasTableOperations) table).operations().current(), table.io()),
                table.name());
        TableUpdates.retrying(location, commitLock, state -> {
            // Iceberg's own clean-up would also delete adopted files, and those of the table that this one is a copy
            // of.
            state.expireSnapshots()
                    .expireOlderThan(Math.min(before.applyAsLong(state), neededSince(state)))
                    .retainLast(retained.applyAsInt(state))
                    .cleanupLevel(ExpireSnapshots.CleanupLevel.NONE)
                    .commit();
            return state;
        });

        table.refresh();
        List<Snapshot> expired = StreamSupport.stream(earlier.snapshots().spliterator(), false)
                .filter(snapshot -> table.snapshot(snapshot.snapshotId()) == null)
                .toList();
        if (expired.isEmpty()) {
            return new Result(0, 0);
        }
        List<String> deleted = own.delete(NeededFiles.ofNewest(table).onlyOf(earlier, expired, location.path()));
        return new Result(expired.size(), deleted.size());
    }

    /** A consumer can take expired commits as one, but not an insert-only one across a compaction. */
    private static long neededSince(Table table) {
        return Boolean.parseBoolean(table.properties().get(DeclaredTable.APPEND_ONLY))
                ? ConsumerTag.snapshotsIn(table)
                        .mapToLong(Snapshot::timestampMillis)
                        .min()
                        .orElse(Long.MAX_VALUE)
                : Long.MAX_VALUE;
    }
}
