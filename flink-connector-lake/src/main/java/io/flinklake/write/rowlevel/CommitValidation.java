package io.flinklake.write.rowlevel;

import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.write.WrittenFile;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a statement's commit has to hold to, beyond adding its files.
 *
 * @param reads the statement's scans of this table; none for an insert, which depends on no row
 * @param keyIds the primary key's fields, if the statement can bring in a key; otherwise none
 * @param keys those fields at the snapshot in which the writers look the new keys up; null if they need not
 */
public record CommitValidation(
        StatementKind statement,
        List<TableRead> reads,
        List<Integer> keyIds,
        @Nullable SnapshotScan keys) implements Serializable {

    /** An insert replaces the row that has its key. Any other statement is refused over it. */
    public boolean replacesByKey() {
        return statement == StatementKind.INSERT;
    }

    /** The scan that the rows to change come from. The planner leaves it out where it can prove that none matches. */
    public Optional<TableRead> rowSource() {
        return reads.stream()
                .filter(TableRead::findsRows)
                .reduce((first, second) ->
                        new TableRead(first.target(), Filter.or(List.of(first.filter(), second.filter())), true));
    }

    /** The rows that hold the keys of some new files. */
    public FilePositions rowsWithSameKeys(List<WrittenFile> written, KeySearch search) {
        SnapshotScan table = keys;
        return table == null
                ? new FilePositions()
                : search.run(
                        table, narrowing -> new KeyLookup(table, narrowing).rowsWithSameKeys(written, any -> true));
    }
}
