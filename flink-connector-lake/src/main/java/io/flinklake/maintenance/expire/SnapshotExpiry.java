package io.flinklake.maintenance.expire;

import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.NeededFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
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
import java.util.stream.Stream;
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

    /** Expires snapshots, and keeps the files that one of the other tables needs. */
    public Result run(TableLocation location, Stream<TableLocation> otherTables) {
        long before = cutOff(olderThan.toMillis());
        return run(location, new ReentrantLock(), otherTables, state -> before, state -> retainLast);
    }

    /**
     * Expires snapshots on behalf of a streaming sink, keeping at least what the table's {@code history.expire.*}
     * properties ask for. It also keeps the snapshot that was current at the cut-off time. After an idle period that
     * snapshot is old, but a stream that is only a moment behind still needs it to read the next commit.
     *
     * @param commitLock held only during the commit, not while files are deleted
     */
    public Result runAfterCommit(TableLocation location, Lock commitLock) {
        return run(
                location,
                commitLock,
                Stream.empty(),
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

    /** Adds 1 ms so that an age of zero also expires a snapshot from the current millisecond. */
    private static long cutOff(long ageMillis) {
        return System.currentTimeMillis() - ageMillis + 1;
    }

    private Result run(
            TableLocation location,
            Lock commitLock,
            Stream<TableLocation> others,
            ToLongFunction<Table> before,
            ToIntFunction<Table> retained) {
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
            // Iceberg's own clean-up would also delete imported files and, if this table is a copy, the files of the
            // original table.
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
        List<NeededFiles> theirs = SharedFolders.tablesInside(location, others).stream()
                .map(NeededFiles::ofRemaining)
                .toList();
        List<String> deleted =
                own.delete(NeededFiles.ofNewest(table).neededOnlyBy(earlier, expired, location.path()).stream()
                        .filter(file -> theirs.stream().noneMatch(other -> other.contains(file, location.path())))
                        .toList());
        return new Result(expired.size(), deleted.size());
    }

    /**
     * Returns the time from which consumers need all snapshots to be kept. A consumer can normally read expired commits
     * as one net change, but that fails in an append-only table if one of them was a compaction.
     */
    private static long neededSince(Table table) {
        return Boolean.parseBoolean(table.properties().get(DeclaredTable.APPEND_ONLY))
                ? ConsumerTag.snapshotsIn(table)
                        .mapToLong(Snapshot::timestampMillis)
                        .min()
                        .orElse(Long.MAX_VALUE)
                : Long.MAX_VALUE;
    }
}
