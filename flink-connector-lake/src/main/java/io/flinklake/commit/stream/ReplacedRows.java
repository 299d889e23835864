package io.flinklake.commit.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.predicate.Filter;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.file.FileTask;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import io.flinklake.write.rowlevel.KeySearch;
import io.flinklake.write.rowlevel.RowChanges;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the existing rows that one pending commit replaces or deletes. Data files are immutable, so each is searched
 * only once for a key. The writers have usually searched nearly all files, and the committer is left with those that
 * others have added since. A retry of the commit searches only the files added since the last attempt.
 */
final class ReplacedRows {
    private static final Logger LOG = LoggerFactory.getLogger(ReplacedRows.class);

    /** One writer's files, and the {@link FileStatsIndex#mark} up to which their keys have been looked up. */
    private static final class Part {
        final WriterFiles writer;
        long searchedUpTo;

        Part(WriterFiles writer) {
            this.writer = writer;
        }

        Set<String> unsearchedIn(FileStatsIndex index) {
            WriterSearch search = writer.search();
            return index.addedSince(searchedUpTo).stream()
                    .filter(path -> search == null || search.missed(path))
                    .collect(Collectors.toSet());
        }
    }

    private final PendingCommit.Destination destination;
    private final List<Part> parts;
    private final KeySearch search;
    private final RowChanges found = new RowChanges();

    /** The index that the marks belong to. */
    private @Nullable FileStatsIndex marked;

    ReplacedRows(PendingCommit commit, List<WriterFiles> writers, KeySearch search) {
        this.destination = commit.destination();
        this.parts = writers.stream().map(Part::new).toList();
        this.search = search;
        writers.stream().map(WriterFiles::search).filter(Objects::nonNull).forEach(each -> found.add(each.rows()));
    }

    ReplacedRows(PendingCommit commit, KeySearch search) {
        this(commit, WriterFiles.of(commit), search);
    }

    /**
     * Moves an index to the table's current snapshot, searches the files that have not been searched yet, and returns
     * all rows found so far. The result may include rows that are already deleted, and rows of files that have left the
     * table.
     */
    @SuppressWarnings("ReferenceEquality") // Marks are valid in one index object.
    RowChanges findIn(FileStatsIndex index, Table table) {
        if (index != marked) {
            markWritersSnapshots(index, table);
            marked = index;
        }
        index.moveTo(table, table.currentSnapshot());
        PartitionSpec spec = requireNonNull(table.specs().get(destination.specId()));
        parts.stream()
                .collect(Collectors.groupingBy(part -> part.unsearchedIn(index)))
                .forEach((paths, alike) -> {
                    if (!paths.isEmpty()) {
                        List<WrittenFile> overlapping = alike.stream()
                                .flatMap(part -> part.writer.files().stream())
                                .filter(file -> index.mightMatch(
                                        index.withinBoundsOf(
                                                List.of(file.toDataFile(spec, destination.sortOrderId())), spec),
                                        paths))
                                .toList();
                        List<WrittenFile> deleted = alike.stream()
                                .flatMap(part -> part.writer.deletedKeys().stream())
                                .toList();
                        found.rowsWithSameKeys().addAll(holders(overlapping, paths, index, table));
                        found.removed().addAll(holders(deleted, paths, index, table));
                    }
                });
        parts.forEach(part -> part.searchedUpTo = index.mark());
        return found;
    }

    /** Visits the snapshots that the writers have searched, oldest first. If one has expired, all files are searched. */
    private void markWritersSnapshots(FileStatsIndex index, Table table) {
        Map<Snapshot, List<Part>> bySnapshot = new TreeMap<>(
                Comparator.comparingLong(Snapshot::sequenceNumber).thenComparingLong(Snapshot::snapshotId));
        for (Part part : parts) {
            part.searchedUpTo = 0;
            WriterSearch done = part.writer.search();
            Snapshot snapshot = done == null || done.snapshotId() == null ? null : table.snapshot(done.snapshotId());
            if (snapshot != null) {
                bySnapshot.computeIfAbsent(snapshot, any -> new ArrayList<>()).add(part);
            }
        }
        bySnapshot.forEach((snapshot, searched) -> {
            try {
                index.moveTo(table, snapshot);
                searched.forEach(part -> part.searchedUpTo = index.mark());
            } catch (NotFoundException e) {
                LOG.info("Snapshot {} of table {} has just expired", snapshot.snapshotId(), table.name(), e);
            }
        });
    }

    private FilePositions holders(List<WrittenFile> keys, Set<String> paths, FileStatsIndex index, Table table) {
        Function<Filter, List<FileTask>> planner = filter ->
                index.plan(filter, paths).stream().map(FileTask::withoutDeletes).toList();
        return keys.isEmpty()
                ? new FilePositions()
                : search.run(
                        index.target().withTable(table),
                        narrowing ->
                                new KeyLookup(index.target(), planner, narrowing).rowsWithSameKeys(keys, any -> true));
    }
}
