package io.flinklake.store.write;

import io.flinklake.store.scan.FileDirectory;
import io.flinklake.store.scan.FileTask;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;

/**
 * The rows that one pending commit replaces or deletes. A file's rows never change, so each is searched only once,
 * and another attempt at the commit searches just the files that have come since.
 */
final class KeyHolders {
    private final PendingCommit commit;
    private final Set<String> searched = new HashSet<>();
    private final RowChanges found = new RowChanges();

    KeyHolders(PendingCommit commit) {
        this.commit = commit;
    }

    /**
     * Rows that are deleted already, and those of files that have gone, may be among the result.
     *
     * @param added the commit's files, in their order
     */
    RowChanges in(FileDirectory table, List<DataFile> added, PartitionSpec spec) {
        if (!searched.containsAll(table.paths())) {
            KeyLookup lookup = new KeyLookup(
                    table.target(),
                    filter -> table.plan(filter).stream()
                            .map(FileTask::withoutDeletes)
                            .toList());
            List<WrittenFile> overlapping = IntStream.range(0, added.size())
                    .filter(i -> table.overlaps(added.get(i), spec))
                    .mapToObj(commit.files()::get)
                    .toList();
            found.keyHolders().addAll(lookup.holders(overlapping, path -> !searched.contains(path)));
            found.removed().addAll(lookup.holders(commit.deletedKeys(), path -> !searched.contains(path)));
            searched.addAll(table.paths());
        }
        return found;
    }
}
