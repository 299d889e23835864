package io.flinklake.maintenance.erase;

import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.TableUpdates;
import io.flinklake.index.IndexDefinition;
import io.flinklake.index.IndexRefresh;
import io.flinklake.maintenance.Compaction;
import io.flinklake.maintenance.IndexJobs;
import io.flinklake.maintenance.JobRunner;
import io.flinklake.maintenance.compact.RewritePlan;
import io.flinklake.maintenance.expire.FrozenRemoval;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.write.rowlevel.FilePositions;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;

/**
 * Deletes rows and then removes their bytes. Earlier versions of the rows may lie among any deleted rows, where no
 * condition can find them, so the table is left with no deleted row and no earlier snapshot at all. Each step finds its
 * work in the table, so a second run finishes one that was interrupted.
 */
public final class Erasure {
    /** A step is repeated this often at most, if concurrent commits undo a part of it. */
    private static final int MOST_ROUNDS = 5;

    private static final int CHECKSUMS = 9973;

    public record Result(long rows, long rewrittenFiles, long deletedFiles) {}

    private final TableLocation location;
    private final JobRunner jobs;
    private final Supplier<Stream<TableLocation>> otherTables;

    /** @param otherTables the tables that might keep files in this table's folder */
    public Erasure(TableLocation location, JobRunner jobs, Supplier<Stream<TableLocation>> otherTables) {
        this.location = location;
        this.jobs = jobs;
        this.otherTables = otherTables;
    }

    /**
     * Erases rows, or throws with the name of what still holds them.
     *
     * @param search finds the live rows to erase, in the table's newest state
     * @param grace how long the earlier snapshots stay, for the streams and queries that are reading them
     */
    public Result run(String condition, Callable<FilePositions> search, Duration grace) throws Exception {
        Instant now = Instant.now();
        checkErasable();
        // Short enough to say nothing about a person.
        String checksum = Integer.toString(Math.floorMod(condition.hashCode(), CHECKSUMS));
        long rows = delete(search, checksum);
        Instant start = rows > 0 ? now : interruptedAt(checksum).orElse(now);
        Snapshot deleted =
                TableUpdates.retrying(location, Erasure::currentOrEmptySnapshot).orElse(null);
        if (deleted == null) {
            return new Result(0, 0, 0);
        }
        long rewritten = rewriteFilesWithDeletes();
        long clean = DeadEntries.remove(location, deleted.sequenceNumber());
        rebuildIndexes();
        return new Result(rows, rewritten, new HistoryRemoval(location, otherTables).run(clean, grace, start));
    }

    /** Is empty for a table that was never written. If only its branches were, it gets a snapshot that can stay. */
    private static Optional<Snapshot> currentOrEmptySnapshot(Table table) {
        if (table.currentSnapshot() == null && table.snapshots().iterator().hasNext()) {
            SnapshotCommit.commit(table.newFastAppend());
        }
        return Optional.ofNullable(table.currentSnapshot());
    }

    private void checkErasable() {
        location.checkWritable();
        Table table = location.load();
        // Both throw if a later step would, and so keep the table from being left half erased.
        OwnFiles.of(location, table, "erase rows");
        RewritePlan.of(location, table, Map.of(), (files, state, targetBytes) -> List.of());
        if (TableUtil.formatVersion(table) < 2) {
            throw new ValidationException(
                    "Cannot erase rows of %s: its format version 1 cannot delete single rows. Upgrade it to 2 or 3."
                            .formatted(location));
        }
    }

    /** When an unfinished run with the same condition deleted its rows. The files that it wrote afterwards do not hold them. */
    private Optional<Instant> interruptedAt(String checksum) {
        return StreamSupport.stream(location.load().snapshots().spliterator(), false)
                .filter(snapshot -> SnapshotKinds.isErasure(snapshot)
                        && checksum.equals(snapshot.summary().get(SnapshotKinds.ERASURE)))
                .map(snapshot -> Instant.ofEpochMilli(snapshot.timestampMillis()))
                .max(Comparator.naturalOrder());
    }

    private long delete(Callable<FilePositions> search, String checksum) throws Exception {
        long rows = 0;
        for (int round = 0; round < MOST_ROUNDS; round++) {
            FilePositions found = search.call();
            if (found.files().isEmpty()) {
                return rows;
            }
            rows += TableUpdates.retrying(location, table -> delete(table, found, checksum));
        }
        throw new TableException(
                "Cannot erase rows of %s: other writers keep adding or moving rows that meet the condition. Stop them, and run this again."
                        .formatted(location));
    }

    /** Skips the files that have been rewritten since the search. The next search finds their rows again. */
    private long delete(Table table, FilePositions found, String checksum) throws IOException {
        SnapshotScan scan = SnapshotScan.of(location, table, List.of());
        Map<String, FileScanTask> live = scan.entries(Filter.all());
        RowRemoval removal = new RowRemoval(null, table);
        try (TaskReader reader = new TaskReader(scan, new ScanCounts())) {
            for (String path : found.files()) {
                FileScanTask entry = live.get(path);
                if (entry != null) {
                    removal.remove(entry, reader.positions(IcebergFiles.task(entry), Filter.all()), found.of(path));
                }
            }
        }
        if (!removal.isEmpty()) {
            Map<String, String> summary = DeadEntries.waterlineOf(location, table);
            summary.put(SnapshotKinds.ERASURE, checksum);
            FrozenRemoval.commit(location, table, removal, summary);
        }
        return removal.rows();
    }

    private long rewriteFilesWithDeletes() {
        Table start = location.load();
        long sequenceNumber = start.currentSnapshot().sequenceNumber();
        Set<String> dirty = withDeletes(start, file -> true);
        long rewritten = 0;
        for (int round = 0; ; round++) {
            // A compaction that began earlier copies the rows, and deletes them again in its new files.
            Set<String> left = withDeletes(
                    location.load(),
                    file -> dirty.contains(file.location())
                            || (file.fileSequenceNumber() != null
                                    && file.fileSequenceNumber() > sequenceNumber
                                    && IcebergFiles.sequenceNumber(file) < sequenceNumber));
            if (left.isEmpty()) {
                return rewritten;
            }
            if (round == MOST_ROUNDS) {
                throw new TableException(
                        "Cannot finish erasing rows of %s: %s cannot be rewritten, as it is no Parquet file or other writers keep changing it. The rows are deleted. Stop those writers, and run this again."
                                .formatted(location, left.iterator().next()));
            }
            rewritten += Compaction.run(location, jobs, left::contains).removedFiles();
        }
    }

    private Set<String> withDeletes(Table table, Predicate<DataFile> wanted) {
        return SnapshotScan.of(location, table, List.of()).entries(Filter.all()).values().stream()
                .filter(entry -> !entry.deletes().isEmpty() && wanted.test(entry.file()))
                .map(entry -> entry.file().location())
                .collect(Collectors.toSet());
    }

    /** A segment keeps the entries of a file that has left the table for as long as it covers any other. */
    private void rebuildIndexes() {
        Table table = location.load();
        Set<String> live = SnapshotScan.of(location, table, List.of())
                .entries(Filter.all())
                .keySet();
        for (IndexDefinition index : IndexDefinition.allIn(table.properties())) {
            IndexRefresh.deleteSegmentsBeyond(location, index, live);
            if (index.hasAllColumnsIn(table.schema())) {
                new IndexJobs(location, jobs).refresh(index);
            }
        }
    }
}
