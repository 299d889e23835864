package io.flinklake.commit.merge;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.tombstone.ExpiredKeys;
import io.flinklake.commit.tombstone.KeyHasher;
import io.flinklake.commit.tombstone.TombstoneLookup;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.LiveFiles;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.Waterline;
import io.flinklake.vector.Batch;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowFinder;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Looks up what a table holds for some keys: their rows, or else their tombstones. It follows the table under one schema. */
final class StoredKeys implements AutoCloseable {
    private static final long CHUNK_BYTES = 64 << 20;
    private static final int MAX_KEYS_AT_ONCE = 250_000;

    /** The heap that a lookup takes for each key, beside the bytes of its row. */
    private static final int BYTES_PER_KEY = 300;

    /** Until a row has been fetched, it is taken to be this many times as large as in its file. */
    private static final int ASSUMED_COMPRESSION = 10;

    /**
     * What was found for one key.
     *
     * @param rows its live rows, oldest first. Only another engine can have added a second one
     * @param deletedVersion the version of its delete, if it has no row and that is still remembered
     * @param hasExpired whether its frozen row has expired
     */
    @SuppressWarnings("ArrayRecordComponent") // Nothing compares these.
    record Found(List<RowFinder.Hit> rows, byte @Nullable [] deletedVersion, boolean hasExpired) {
        static final Found NOTHING = new Found(List.of(), null, false);
    }

    final MergeSchema schema;
    final FileStatsIndex files;
    private final RowFinder rows;
    private final TombstoneLookup deleted;
    private final TombstoneLookup expired;
    private final KeyHasher deletedHasher;
    private final KeyHasher expiredHasher;
    private final boolean findsExpired;
    private Function<FileTask, @Nullable FileTask> scope = file -> file;
    private long rowBytes;

    StoredKeys(WritePlan plan, MergeSchema schema, TableMerger.Settings settings) {
        this.schema = schema;
        Waterline waterline = plan.waterline().planned();
        List<ColumnRef> columns = ColumnRef.all((RowType) schema.stored.table().type());
        this.files = new FileStatsIndex(
                schema.stored,
                schema.storedKeyColumns.stream().map(columns::get).toList(),
                waterline == null ? Set.of() : Set.of(waterline.fieldId()));
        this.findsExpired = settings.dropsLate();
        long forTombstones = schema.rules.remembersDeletes() || findsExpired ? settings.cacheBytes() / 8 : 0;
        this.rows = new RowFinder(
                schema.stored,
                schema.storedKeyColumns,
                new Files(),
                settings.share().apply(schema.keys),
                settings.cacheBytes() - 2 * forTombstones);
        this.deleted = new TombstoneLookup(plan.location(), TombstoneFile.Kind.DELETED, forTombstones);
        this.expired = new TombstoneLookup(plan.location(), TombstoneFile.Kind.EXPIRED, forTombstones);
        this.deletedHasher = schema.newHasher();
        this.expiredHasher = ExpiredKeys.hasher(schema.keys, schema.keyIds);
    }

    /**
     * Moves to the rows of a snapshot and to the table's tombstones, and returns the files that have changed.
     *
     * @param mayHoldKeys false for a file that is known to have none of the keys that will be looked up
     */
    List<LiveFiles.Change> moveTo(Table table, @Nullable Snapshot snapshot, Predicate<String> mayHoldKeys) {
        List<LiveFiles.Change> changes = files.moveTo(table, snapshot);
        for (LiveFiles.Change change : changes) {
            DataFile file = change.either().file();
            if (change.after() == null) {
                rows.remove(file.location());
            } else if (mayHoldKeys.test(file.location())) {
                rows.add(file.location(), file.recordCount());
                rowBytes = rowBytes > 0
                        ? rowBytes
                        : ASSUMED_COMPRESSION * file.fileSizeInBytes() / Math.max(100, file.recordCount());
            }
        }
        deleted.moveTo(table, any -> schema.rules.remembersDeletes());
        expired.moveTo(table, any -> findsExpired);
        scope = file -> file;
        return changes;
    }

    /** Until the next move, scans only what a function leaves of each file. The keys to look up must have no other rows. */
    void narrowTo(Function<FileTask, @Nullable FileTask> part) {
        scope = part;
    }

    /** How many keys to look up at once, so that their rows fit in memory. */
    int keysAtOnce() {
        return (int) Math.min(MAX_KEYS_AT_ONCE, CHUNK_BYTES / (BYTES_PER_KEY + rowBytes));
    }

    long cachedBytes() {
        return rows.cachedBytes();
    }

    /** Looks up batches of distinct keys, and returns the results in the same order. */
    Found[] find(List<Batch> keys) {
        Found[] found = new Found[keys.stream().mapToInt(Batch::size).sum()];
        Arrays.fill(found, Found.NOTHING);
        List<RowFinder.Hit> hits = found.length == 0 ? List.of() : rows.find(keys);
        for (RowFinder.Hit hit : hits) {
            List<RowFinder.Hit> earlier = found[hit.key()].rows();
            found[hit.key()] = new Found(earlier.isEmpty() ? List.of(hit) : oldestFirst(earlier, hit), null, false);
        }
        hits.stream()
                .mapToLong(hit -> hit.row().getSizeInBytes())
                .average()
                .ifPresent(bytes -> rowBytes = (long) bytes);
        IntPredicate hasNoRow = key -> found[key].rows().isEmpty();
        deleted.find(keys, deletedHasher, hasNoRow)
                .forEach((key, version) -> found[key] = new Found(List.of(), version, false));
        expired.find(keys, expiredHasher, hasNoRow)
                .keySet()
                .forEach(key -> found[key] = new Found(List.of(), found[key].deletedVersion(), true));
        return found;
    }

    @Override
    public void close() {
        rows.close();
        deleted.close();
        expired.close();
    }

    private List<RowFinder.Hit> oldestFirst(List<RowFinder.Hit> earlier, RowFinder.Hit another) {
        return Stream.concat(earlier.stream(), Stream.of(another))
                .sorted(Comparator.comparingLong((RowFinder.Hit hit) -> IcebergFiles.sequenceNumber(
                                requireNonNull(files.entry(hit.path())).file()))
                        .thenComparing(RowFinder.Hit::path)
                        .thenComparingInt(RowFinder.Hit::position))
                .toList();
    }

    private final class Files implements RowFinder.Files {
        @Override
        public FileTask task(String path) {
            return files.task(path);
        }

        @Override
        public List<FileTask> plan(Filter filter, Collection<String> paths) {
            return files.plan(filter, paths).stream()
                    .map(scope)
                    .filter(Objects::nonNull)
                    .toList();
        }
    }
}
