package io.flinklake.write.rowlevel;

import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.write.WrittenFile;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the committer needs to check a statement for conflicts and to keep the primary key unique.
 *
 * @param reads the statement's scans of this table; empty for an insert, which depends on no existing row
 * @param keyIds the primary key's field ids if the statement can write a new key value; otherwise empty
 * @param keys a scan of those fields, at the snapshot in which the writers look up the new keys; null if no lookup is
 *     needed
 * @param blind whether the statement is an insert whose query does not read this table
 */
public record CommitValidation(
        StatementKind statement,
        List<TableRead> reads,
        List<Integer> keyIds,
        @Nullable SnapshotScan keys,
        boolean blind)
        implements Serializable {
    public CommitValidation asBlind() {
        return new CommitValidation(statement, reads, keyIds, keys, true);
    }

    /**
     * Whether the statement upserts. An INSERT replaces an existing row with the same primary key, whereas any other
     * statement is refused if it would duplicate a key.
     */
    public boolean replacesByKey() {
        return statement == StatementKind.INSERT;
    }

    /** The scan that finds the rows to change. It is absent if the planner has proved that no row matches. */
    public Optional<TableRead> rowSource() {
        return reads.stream()
                .filter(TableRead::findsRows)
                .reduce((first, second) ->
                        new TableRead(first.target(), Filter.or(List.of(first.filter(), second.filter())), true));
    }

    /** Finds the existing rows that have the same primary key as a row of the written files. */
    public FilePositions rowsWithSameKeys(List<WrittenFile> written, KeySearch search) {
        SnapshotScan table = keys;
        return table == null
                ? new FilePositions()
                : search.run(
                        table, narrowing -> new KeyLookup(table, narrowing).rowsWithSameKeys(written, any -> true));
    }
}
