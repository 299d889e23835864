package io.flinklake.sink.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.stream.WriterSearch;
import io.flinklake.keycache.KeyCache;
import io.flinklake.keycache.KeyCacheMetrics;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.LiveFiles;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.sink.IndexedKeySearch;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeyLookup;
import io.flinklake.write.rowlevel.KeyPositions;
import io.flinklake.write.rowlevel.KeySearch;
import io.flinklake.write.rowlevel.RowChanges;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks up the keys that one writer has flushed, so that the committer does not have to. It follows the table's data
 * files, and caches the positions of the writer's share of their keys on the local disk.
 */
final class WriterKeyLookup implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WriterKeyLookup.class);

    /** A stream is assumed to run for this many times as long as it has so far. */
    private static final double HORIZON = 8;

    /** For how many flushes a file of this writer is searched while the table does not show it. */
    private static final int PENDING_FLUSHES = 3;

    private record Pending(FileTask file, long flush) {}

    /** The table's data files under one schema, which decides the types of the keys. */
    private record View(FileStatsIndex files, KeyPositions positions) {}

    private final WritePlan plan;
    private final KeySearch search;
    private final KeyOwnership ownership;
    private final KeyCache cache;
    private final KeyCacheMetrics metrics = new KeyCacheMetrics();
    private final Map<String, Pending> pending = new HashMap<>();
    private @Nullable View view;
    private long flushes;
    private boolean warned;

    WriterKeyLookup(WritePlan plan, KeyLookupOptions options, KeyOwnership ownership, MetricGroup group) {
        this.plan = plan;
        this.search = new IndexedKeySearch(options.indexes());
        this.ownership = ownership;
        this.cache = new KeyCache(options.cacheBytes());
        metrics.register(group, cache);
    }

    /**
     * Looks up the keys of one flush in the table's current snapshot, and in the files of the last few flushes.
     *
     * @return null if that fails. The committer then looks the keys up, and fails the job if the fault persists
     */
    @Nullable
    WriterSearch search(Supplier<TableOperations> refreshed, List<WrittenFile> files, List<WrittenFile> deletedKeys) {
        try {
            long start = System.nanoTime();
            TableOperations operations = refreshed.get();
            if (operations.current() == null) {
                return null;
            }
            Table table = new BaseTable(operations, plan.table());
            Snapshot snapshot = table.currentSnapshot();
            View current = moveTo(table, snapshot);
            metrics.refreshedAt(start);
            return search(current, table, snapshot == null ? null : snapshot.snapshotId(), files, deletedKeys);
        } catch (RuntimeException e) {
            if (!warned) {
                LOG.warn("A writer of table {} leaves the lookup of its keys to the committer.", plan.table(), e);
            }
            warned = true;
            // One of them may be the cause: the committer deletes a file whose late rows it drops.
            forgetPendingBefore(Long.MAX_VALUE);
            return null;
        }
    }

    @Override
    public void close() {
        cache.close();
    }

    private View moveTo(Table table, @Nullable Snapshot snapshot) {
        View current = view;
        if (current == null || current.files().schemaId() != table.schema().schemaId()) {
            SnapshotScan keys = SnapshotScan.ofFields(
                    plan.location(), table, plan.validation().keyIds());
            FileStatsIndex files = FileStatsIndex.ofDataFiles(keys, keys.leafColumns());
            cache.reset(ownership.storedFraction(keys));
            pending.clear();
            current = new View(
                    files, new KeyPositions(cache, metrics, keys, path -> task(files, path), ownership.ofStored(keys)));
        }
        // If the move fails halfway, the next one starts afresh.
        view = null;
        for (LiveFiles.Change change : current.files().moveTo(table, snapshot)) {
            DataFile file = change.either().file();
            pending.remove(file.location());
            if (change.after() == null) {
                cache.remove(file.location());
            } else if (!ownership.share().isOfOtherWriter(file.location())) {
                cache.add(file.location(), file.recordCount());
            }
        }
        view = current;
        forgetPendingBefore(++flushes - PENDING_FLUSHES);
        return current;
    }

    private void forgetPendingBefore(long flush) {
        for (Pending each : List.copyOf(pending.values())) {
            if (each.flush() < flush) {
                pending.remove(each.file().path());
                cache.remove(each.file().path());
            }
        }
    }

    private WriterSearch search(
            View current,
            Table table,
            @Nullable Long snapshotId,
            List<WrittenFile> files,
            List<WrittenFile> deletedKeys) {
        FileStatsIndex index = current.files();
        PartitionSpec spec = plan.layout().spec();
        Filter newKeys = index.withinBoundsOf(
                files.stream().map(file -> file.toDataFile(spec, 0)).toList(), spec);
        RowChanges rows = new RowChanges();
        if (deletedKeys.isEmpty() && !index.mightMatch(newKeys, index.paths())) {
            // Ever-growing keys, for example. Such files are neither read back nor cached.
            metrics.hit(files.stream()
                    .mapToLong(file -> file.metrics().recordCount())
                    .sum());
            return new WriterSearch(snapshotId, Set.of(), ownership.share(), rows);
        }
        rows.rowsWithSameKeys().addAll(holders(current, table, files));
        rows.removed().addAll(holders(current, table, deletedKeys));
        Set<String> searched = Set.copyOf(pending.keySet());
        for (WrittenFile file : files) {
            FileTask task = file.toTask();
            pending.put(task.path(), new Pending(task, flushes));
            cache.add(task.path(), task.rowCount());
            cache.request(task.path());
        }
        current.positions().startFill(HORIZON);
        return new WriterSearch(snapshotId, searched, ownership.share(), rows);
    }

    private FilePositions holders(View current, Table table, List<WrittenFile> keys) {
        FileStatsIndex index = current.files();
        return keys.isEmpty()
                ? new FilePositions()
                : search.run(
                        index.target().withTable(table),
                        narrowing -> new KeyLookup(index.target(), filter -> planUncovered(index, filter), narrowing)
                                .using(current.positions())
                                .rowsWithSameKeys(keys, any -> true));
    }

    private List<FileTask> planUncovered(FileStatsIndex index, Filter filter) {
        Map<Boolean, List<String>> isPending =
                cache.uncovered().stream().collect(Collectors.partitioningBy(pending::containsKey));
        return Stream.concat(
                        index.plan(filter, requireNonNull(isPending.get(false))).stream(),
                        requireNonNull(isPending.get(true)).stream().map(path -> task(index, path)))
                .toList();
    }

    private FileTask task(FileStatsIndex index, String path) {
        Pending own = pending.get(path);
        return own != null ? own.file() : index.task(path);
    }
}
