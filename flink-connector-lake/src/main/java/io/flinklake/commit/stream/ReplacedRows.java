package io.flinklake.commit.stream;

import io.flinklake.predicate.Filter;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.file.FileTask;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import io.flinklake.write.rowlevel.KeySearch;
import io.flinklake.write.rowlevel.RowChanges;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;

/**
 * Finds the existing rows that one pending commit replaces or deletes. Data files are immutable, so each is searched
 * only once, and a retry of the commit searches only the files added since the last attempt.
 */
final class ReplacedRows {
    private final PendingCommit commit;
    private final KeySearch search;
    private final Set<String> searched = new HashSet<>();
    private final RowChanges found = new RowChanges();

    ReplacedRows(PendingCommit commit, KeySearch search) {
        this.search = search;
        this.commit = commit;
    }

    /**
     * Searches the files that have not been searched yet, and returns all rows found so far. The result may include
     * rows that are already deleted, and rows of files that have left the table.
     *
     * @param added the commit's data files, in the order of {@link PendingCommit#files}
     */
    RowChanges findIn(FileStatsIndex table, Table state, List<DataFile> added, PartitionSpec spec) {
        if (!searched.containsAll(table.paths())) {
            List<WrittenFile> overlapping = IntStream.range(0, added.size())
                    .filter(i -> table.overlaps(added.get(i), spec))
                    .mapToObj(commit.files()::get)
                    .toList();
            found.rowsWithSameKeys().addAll(holders(overlapping, table, state));
            found.removed().addAll(holders(commit.deletedKeys(), table, state));
            searched.addAll(table.paths());
        }
        return found;
    }

    private FilePositions holders(List<WrittenFile> keys, FileStatsIndex table, Table state) {
        Function<Filter, List<FileTask>> planner = filter ->
                table.plan(filter).stream().map(FileTask::withoutDeletes).toList();
        return keys.isEmpty()
                ? new FilePositions()
                : search.run(
                        table.target().withTable(state),
                        narrowing -> new KeyLookup(table.target(), planner, narrowing)
                                .rowsWithSameKeys(keys, path -> !searched.contains(path)));
    }
}
