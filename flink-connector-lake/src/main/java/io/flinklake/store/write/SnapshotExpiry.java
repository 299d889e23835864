package io.flinklake.store.write;

import io.flinklake.store.ConsumerTag;
import io.flinklake.store.DeclaredTable;
import io.flinklake.store.TableLocation;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.ToLongFunction;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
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
        long before = cutOff();
        return run(location, new ReentrantLock(), state -> before);
    }

    /**
     * Also keeps the snapshot that was current at the cut-off. After a quiet time it is old, but a stream that is only a
     * moment behind still needs it to read the next commit.
     *
     * @param turn is held for the commit alone
     */
    public Result runAfterCommit(TableLocation location, Lock turn) {
        long before = cutOff();
        return run(
                location,
                turn,
                state -> StreamSupport.stream(
                                SnapshotUtil.currentAncestors(state).spliterator(), false)
                        .mapToLong(Snapshot::timestampMillis)
                        .filter(time -> time < before)
                        .findFirst()
                        .orElse(before));
    }

    /** A snapshot of this very millisecond is as old as no time at all. */
    private long cutOff() {
        return System.currentTimeMillis() - olderThan.toMillis() + 1;
    }

    private Result run(TableLocation location, Lock turn, ToLongFunction<Table> before) {
        location.checkWritable();
        Table table = location.load();
        Table earlier = new BaseTable(
                new StaticTableOperations(
                        ((HasTableOperations) table).operations().current(), table.io()),
                table.name());
        Commits.retrying(location, "expire snapshots", turn, state -> {
            // Iceberg's own clean-up would also delete adopted files, and those of the table that this one is a copy
            // of.
            state.expireSnapshots()
                    .expireOlderThan(Math.min(before.applyAsLong(state), neededSince(state)))
                    .retainLast(retainLast)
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
        List<String> unneeded = NeededFiles.ofNewest(table).onlyOf(earlier, expired).stream()
                .filter(NeededFiles.isOwn(location, table))
                .toList();
        unneeded.forEach(table.io()::deleteFile);
        return new Result(expired.size(), unneeded.size());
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
