package io.flinklake.commit.tombstone;

import io.flinklake.commit.CommitAttempt;
import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.TableWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * Changes a table's tombstones of one kind, as part of one commit attempt. New tombstones are merged with the newest files
 * of a similar size, so the files stay few.
 */
public final class TombstoneUpdate {
    /** Files grow to this many tombstones, which bounds the time that one commit spends on merging. */
    private static final long MAX_FILE_ROWS = 8 << 20;

    private final TableLocation location;
    private final Table table;
    private final TombstoneFile.Kind kind;
    private final long keptSince;
    private final List<TombstoneFile> before;
    private final List<TombstoneFile> after;

    /**
     * Starts from the files that the table lists, without those whose retention has ended.
     *
     * @param table the state that a {@link CommitAttempt} has pinned
     */
    public TombstoneUpdate(TableLocation location, Table table, TombstoneFile.Kind kind) {
        this.location = location;
        this.table = table;
        this.kind = kind;
        this.keptSince = TombstoneRetention.keptSince(kind, table.properties());
        this.before = kind.in(table.properties());
        this.after = new ArrayList<>(before);
        after.removeIf(file -> file.newestMillis() < keptSince);
    }

    /** Adds copies of the files of a {@link TombstoneWriter}. */
    public TombstoneUpdate add(List<TombstoneFile> fresh) throws IOException {
        List<TombstoneFile> group = new ArrayList<>();
        long rows = 0;
        for (TombstoneFile file : fresh) {
            if (rows + file.rows() > MAX_FILE_ROWS) {
                after.addAll(merge(group, Long.MAX_VALUE));
                group.clear();
                rows = 0;
            }
            group.add(file);
            rows += file.rows();
        }
        while (!after.isEmpty() && after.get(after.size() - 1).rows() <= Math.min(2 * rows, MAX_FILE_ROWS - rows)) {
            TombstoneFile newest = after.remove(after.size() - 1);
            group.add(newest);
            rows += newest.rows();
        }
        after.addAll(merge(group, Long.MAX_VALUE));
        return this;
    }

    /** Forgets the tombstones that were added after a snapshot. */
    public TombstoneUpdate rollBackTo(Snapshot snapshot) throws IOException {
        List<TombstoneFile> files = List.copyOf(after);
        after.clear();
        for (TombstoneFile file : files) {
            after.addAll(merge(List.of(file), snapshot.sequenceNumber()));
        }
        return this;
    }

    public TombstoneUpdate clear() {
        after.clear();
        return this;
    }

    /** Runs the attempt's commit with the new list of files, and then deletes the files that no branch lists any more. */
    public void commitWith(ThrowingRunnable<IOException> commit) throws IOException {
        List<TombstoneFile> listed = TombstoneFile.ofAllBranches(table.properties());
        if (after.isEmpty() && !before.isEmpty()) {
            TableUpdates.alongWith(table, Map.of(), Set.of(kind.property()));
        } else if (!after.equals(before)) {
            TableUpdates.alongWith(table, Map.of(kind.property(), TombstoneFile.format(after)), Set.of());
        }
        try {
            commit.run();
        } catch (CommitAttempt.LostRace | CommitRefusedException e) {
            TombstoneWriter.discard(
                    location,
                    after.stream().filter(file -> !before.contains(file)).toList());
            throw e;
        }
        TombstoneWriter.discard(
                location,
                before.stream()
                        .filter(file -> !after.contains(file) && Collections.frequency(listed, file) == 1)
                        .toList());
    }

    /** Merges sorted files into one, without the tombstones that are too old or lie after a sequence number. */
    private List<TombstoneFile> merge(List<TombstoneFile> files, long lastSequenceNumber) throws IOException {
        if (files.isEmpty()) {
            return List.of();
        }
        long next = ((HasTableOperations) table).operations().current().lastSequenceNumber() + 1;
        SnapshotScan scan = TombstoneFormat.scan(location, table);
        PriorityQueue<Cursor> cursors =
                new PriorityQueue<>(Comparator.comparingLong(cursor -> cursor.row.getLong(TombstoneFormat.HASH_HIGH)));
        List<TaskReader> readers = new ArrayList<>();
        try (TableWriter writer = TombstoneFormat.newWriter(location)) {
            for (TombstoneFile file : files) {
                TaskReader reader = new TaskReader(scan, new ScanCounts());
                readers.add(reader);
                new Cursor(reader.scan(
                                TombstoneFormat.task(location, file),
                                RowScope.WHOLE_FILE,
                                scan.leafColumns(),
                                Filter.all()))
                        .advanceInto(cursors);
            }
            while (!cursors.isEmpty()) {
                Cursor cursor = cursors.remove();
                RowData row = cursor.row;
                long added = row.getLong(TombstoneFormat.SEQUENCE_NUMBER);
                if (row.getLong(TombstoneFormat.MADE_AT) >= keptSince && added <= lastSequenceNumber) {
                    writer.write(
                            added > 0
                                    ? row
                                    : GenericRowData.of(
                                            row.getLong(TombstoneFormat.HASH_HIGH),
                                            row.getLong(TombstoneFormat.HASH_LOW),
                                            row.getLong(TombstoneFormat.MADE_AT),
                                            next,
                                            row.getBinary(TombstoneFormat.VERSION)));
                }
                cursor.advanceInto(cursors);
            }
            return TombstoneFormat.complete(
                    writer,
                    files.stream().mapToLong(TombstoneFile::newestMillis).max().orElseThrow(),
                    TombstoneFormat.ceilingOf(files));
        } finally {
            readers.forEach(TaskReader::close);
        }
    }

    private static final class Cursor {
        private final FileScan scan;
        private VectorRow row = new VectorRow(List.of());
        private int size;
        private int next;

        Cursor(FileScan scan) {
            this.scan = scan;
        }

        /** Moves to the next row and joins the queue, unless the file has ended. */
        void advanceInto(PriorityQueue<Cursor> queue) {
            while (next == size) {
                Batch batch = scan.next();
                if (batch == null) {
                    scan.close();
                    return;
                }
                row = new VectorRow(batch.columns());
                size = batch.size();
                next = 0;
            }
            row.at(next++);
            queue.add(this);
        }
    }
}
