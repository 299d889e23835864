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
 * The rows that one pending commit replaces or deletes. A file's rows never change, so each is searched only once,
 * and another attempt at the commit searches just the files that have come since.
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
     * Rows that are deleted already, and those of files that have gone, may be among the result.
     *
     * @param added the commit's files, in their order
     */
    RowChanges findIn(FileStatsIndex table, Table state, List<DataFile> added, PartitionSpec spec) {
        if (!searched.containsAll(table.paths())) {
            List<WrittenFile> overlapping = IntStream.range(0, added.size())
                    .filter(i -> table.overlaps(added.get(i), spec))
                    .mapToObj(commit.files()::get)
                    .toList();
            found.keyHolders().addAll(holders(overlapping, table, state));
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
