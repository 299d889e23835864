package io.flinklake.write.rowlevel;

import static java.util.Objects.requireNonNull;

import io.flinklake.keycache.KeyCache;
import io.flinklake.keycache.KeyCacheMetrics;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.write.WrittenFile;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.FileScanTask;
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

    /**
     * Finds the existing rows that have the same primary key as a row of the written files. Some may be deleted rows.
     *
     * @param cacheBytes the disk space that a cache of the table's keys may take meanwhile
     */
    public FilePositions rowsWithSameKeys(List<WrittenFile> written, KeySearch search, long cacheBytes) {
        SnapshotScan table = keys;
        if (table == null) {
            return new FilePositions();
        }
        try (KeyCache cache = new KeyCache(cacheBytes)) {
            return search.run(table, narrowing -> {
                KeyLookup lookup = new KeyLookup(table, narrowing);
                if (written.stream()
                                .mapToLong(file -> file.metrics().recordCount())
                                .sum()
                        > KeyLookup.KEYS_AT_ONCE) {
                    lookup.using(allKeys(table, cache));
                }
                return lookup.rowsWithSameKeys(written, any -> true);
            });
        }
    }

    private static KeyPositions allKeys(SnapshotScan table, KeyCache cache) {
        Map<String, FileScanTask> entries = table.entries(Filter.all());
        entries.forEach((path, entry) -> cache.add(path, entry.file().recordCount()));
        return new KeyPositions(
                cache,
                new KeyCacheMetrics(),
                table,
                path -> IcebergFiles.task(requireNonNull(entries.get(path))).withoutDeletes(),
                () -> any -> true);
    }
}
