package io.flinklake.scan;

import static java.util.Objects.requireNonNull;

import io.flinklake.metastore.partition.SpecBinding;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.file.FileEntry;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.LakeInternals;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** Lists the data files of a {@link SnapshotScan}, each with its delete files, through Iceberg's scan planning. */
public final class FileListing implements Serializable {
    static final int KEPT_FILES = 2000;

    private static final long serialVersionUID = 1L;
    private static final int PLANNING_THREADS = 4;

    private record Kept(Filter filter, List<ColumnRef> withBounds, List<FileScanTask> files) {}

    private final SnapshotScan target;
    /** The last complete listing, cached because the optimizer asks for it for statistics and again for each rule. */
    private transient volatile @Nullable Kept kept;

    FileListing(SnapshotScan target) {
        this.target = target;
    }

    /** Visits the files that Iceberg cannot rule out, until the visitor returns false. */
    public void forEachFile(Filter filter, List<ColumnRef> withBounds, Predicate<FileScanTask> visitor) {
        if (target.snapshotId() == null || filter.equals(Filter.none())) {
            return;
        }
        Kept known = kept;
        if (known != null && known.filter().equals(filter) && known.withBounds().containsAll(withBounds)) {
            var unused = known.files().stream().allMatch(visitor);
            return;
        }
        List<FileScanTask> seen = new ArrayList<>();
        if (planFiles(
                        filter,
                        target.fieldIds(withBounds),
                        task -> (seen.size() == KEPT_FILES || seen.add(task)) && visitor.test(task))
                && seen.size() < KEPT_FILES) {
            kept = new Kept(filter, withBounds, seen);
        }
    }

    /**
     * Like {@link #forEachFile}, but uncached, and with the bounded fields given by id. Returns false if the visitor
     * stopped the listing.
     */
    boolean planFiles(Filter filter, Set<Integer> boundedFields, Predicate<FileScanTask> visitor) {
        Table stored = target.stored();
        TableScan scan = scanOf(stored, requireNonNull(target.snapshotIn(stored)));
        Schema schema = scan.schema();
        List<String> names = boundedFields.stream()
                .map(schema::findColumnName)
                .filter(Objects::nonNull)
                .toList();
        // Ignore residuals, or Iceberg would also prune equality deletes by columns that are not equality fields.
        scan = scan.filter(new IcebergFilters(target.table(), target.fields(), stored.schema(), schema).convert(filter))
                .ignoreResiduals();
        // A pool of its own ends the reading of manifests as soon as the visitor has had enough.
        ExecutorService pool = Executors.newFixedThreadPool(PLANNING_THREADS);
        scan = scan.planWith(pool);
        try (CloseableIterable<FileScanTask> tasks =
                (names.isEmpty() ? scan : scan.includeColumnStats(names)).planFiles()) {
            Map<Integer, PartitionSpec> specs = new HashMap<>();
            for (FileScanTask task : tasks) {
                // The task's own spec() fails if a later column has taken the name of a former partition column.
                PartitionSpec spec = specs.computeIfAbsent(
                        task.file().specId(),
                        id -> LakeInternals.bind(requireNonNull(stored.specs().get(id)), task.schema()));
                if (!visitor.test(new FileEntry(task.file(), spec, task.deletes()))) {
                    return false;
                }
            }
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot plan a scan of " + target.location() + ": " + e, e);
        } finally {
            pool.shutdownNow();
        }
    }

    /**
     * An Iceberg scan of a snapshot. Iceberg rebinds the specs for a past snapshot, which would undo
     * {@link SpecBinding}. Where that matters, the snapshot is passed off as the current one.
     */
    private static TableScan scanOf(Table table, Snapshot snapshot) {
        if (!SpecBinding.needsRebinding(SnapshotUtil.schemaFor(table, snapshot.snapshotId()), table)) {
            return table.newScan().useSnapshot(snapshot.snapshotId());
        }
        return new BaseTable(((HasTableOperations) table).operations(), table.name()) {
            @Override
            public Snapshot currentSnapshot() {
                return snapshot;
            }
        }.newScan();
    }
}
