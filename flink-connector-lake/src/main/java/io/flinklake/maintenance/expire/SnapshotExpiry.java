package io.flinklake.maintenance.expire;

import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.NeededFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.schema.DeclaredTable;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;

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
        return runBefore(cutOff(olderThan.toMillis()), retainLast, location, otherTables);
    }

    /** Like {@link #run(TableLocation, Stream)}, for the snapshots from before a time in milliseconds since 1970. */
    public static Result runBefore(
            long before, int retainLast, TableLocation location, Stream<TableLocation> otherTables) {
        return run(
                location,
                new ReentrantLock(),
                () -> otherTables,
                state -> state.expireSnapshots()
                        .expireOlderThan(Math.min(before, neededSince(state)))
                        .retainLast(retainLast));
    }

    /** Adds 1 ms so that an age of zero also expires a snapshot from the current millisecond. */
    static long cutOff(long ageMillis) {
        return System.currentTimeMillis() - ageMillis + 1;
    }

    /**
     * Commits an expiry, and then deletes the files.
     *
     * @param commitLock held only during the commit, not while files are deleted
     * @param choice chooses the snapshots to expire in a state of the table
     */
    static Result run(
            TableLocation location,
            Lock commitLock,
            Supplier<Stream<TableLocation>> others,
            Function<Table, ExpireSnapshots> choice) {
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
            choice.apply(state).cleanupLevel(ExpireSnapshots.CleanupLevel.NONE).commit();
            return state;
        });

        table.refresh();
        List<Snapshot> expired = StreamSupport.stream(earlier.snapshots().spliterator(), false)
                .filter(snapshot -> table.snapshot(snapshot.snapshotId()) == null)
                .toList();
        if (expired.isEmpty()) {
            return new Result(0, 0);
        }

        List<NeededFiles> theirs = SharedFolders.tablesInside(location, others.get()).stream()
                .map(NeededFiles::ofRemaining)
                .toList();
        NeededFiles needed = NeededFiles.ofNewest(table, state -> thatMayShareFilesWith(expired, state));
        List<String> deleted = own.delete(needed.neededOnlyBy(earlier, expired, location.path()).stream()
                .filter(file -> theirs.stream().noneMatch(other -> other.contains(file, location.path())))
                .toList());
        return new Result(expired.size(), deleted.size());
    }

    /**
     * The remaining snapshots that have to be read to tell whether a file of an expired one is still needed. A later
     * snapshot that adds only new files has no old file that its parent lacks, so reading the parent is enough. This
     * keeps a streaming sink from reading its whole history for each expiry.
     */
    private static List<Snapshot> thatMayShareFilesWith(List<Snapshot> expired, Table state) {
        long lastExpired =
                expired.stream().mapToLong(Snapshot::sequenceNumber).max().orElseThrow();
        return StreamSupport.stream(state.snapshots().spliterator(), false)
                .filter(snapshot -> snapshot.sequenceNumber() <= lastExpired
                        || !SnapshotKinds.addsOnlyNewFiles(snapshot)
                        || snapshot.parentId() == null
                        || state.snapshot(snapshot.parentId()) == null)
                .toList();
    }

    /**
     * Returns the time from which consumers need all snapshots to be kept. A consumer can normally read expired commits
     * as one net change, but that fails in an append-only table if one of them was a compaction. It
     * would also retract the expired rows that the consumer is to keep.
     */
    static long neededSince(Table table) {
        return Boolean.parseBoolean(table.properties().get(DeclaredTable.APPEND_ONLY))
                        || table.properties().containsKey(RowExpiry.HAS_RUN)
                ? ConsumerTag.snapshotsIn(table)
                        .mapToLong(Snapshot::timestampMillis)
                        .min()
                        .orElse(Long.MAX_VALUE)
                : Long.MAX_VALUE;
    }
}
