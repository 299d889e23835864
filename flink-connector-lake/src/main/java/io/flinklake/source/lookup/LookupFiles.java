package io.flinklake.source.lookup;

import static java.util.Objects.requireNonNull;

import io.flinklake.index.IndexPruner;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.LiveFiles;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** The files of a lookup join's table, as of its last refresh. */
sealed interface LookupFiles extends AutoCloseable {
    static LookupFiles of(LookupSpec spec, ScanCounts counts) {
        return spec.target() instanceof SnapshotScan table ? new OfTable(spec, table, counts) : new OfFolder(spec);
    }

    /** Catches up with the table, and returns the paths of the files that came, went, or have other deletes now. */
    List<String> refresh();

    @Override
    default void close() {}

    /** A new object exactly when the table's schema has changed. */
    ScanTarget target();

    Set<String> paths();

    FileTask task(String path);

    /** What is known of the spec's tested columns in a file. */
    ZoneMap zoneMap(String path);

    /** Narrows files to the rows that might pass a filter, through an index if that is cheaper. */
    default List<FileTask> prune(List<FileTask> files, Filter filter) {
        return files;
    }

    /** Every file whose bounds allow a row which passes a filter on the spec's tested columns. */
    default List<FileTask> plan(Filter filter) {
        return paths().stream()
                .filter(path -> !zoneMap(path).residual(filter).equals(Filter.none()))
                .map(this::task)
                .toList();
    }

    final class OfTable implements LookupFiles {
        private final LookupSpec spec;
        private final SnapshotScan planned;
        private final Table table;
        private final FileStatsIndex files;
        private final ScanCounts counts;
        private @Nullable IndexPruner indexes;

        private OfTable(LookupSpec spec, SnapshotScan planned, ScanCounts counts) {
            this.counts = counts;
            this.spec = spec;
            this.planned = planned;
            this.table = planned.location().load();
            this.files = new FileStatsIndex(planned, spec.testedColumns());
            catchUp();
        }

        @Override
        public List<String> refresh() {
            table.refresh();
            close();
            return catchUp().stream()
                    .map(change -> change.either().file().location())
                    .toList();
        }

        @Override
        public void close() {
            if (indexes != null) {
                indexes.close();
                indexes = null;
            }
        }

        @Override
        public ScanTarget target() {
            return files.target();
        }

        @Override
        public Set<String> paths() {
            return files.paths();
        }

        @Override
        public FileTask task(String path) {
            return files.task(path);
        }

        @Override
        public ZoneMap zoneMap(String path) {
            return files.zoneMap(path);
        }

        @Override
        public List<FileTask> prune(List<FileTask> tasks, Filter filter) {
            if (indexes == null) {
                indexes = new IndexPruner(
                        files.target().withTable(table), spec.scan().indexes(), spec.keyColumns(), counts);
            }
            return indexes.prune(tasks, filter);
        }

        private List<LiveFiles.Change> catchUp() {
            if (spec.refreshInterval() == null) {
                return files.moveTo(table, planned.snapshotIn(table));
            }
            planned.plannedSchema().checkCompatible(table, spec.scan().columns());
            planned.plannedSchema().checkCompatible(table, spec.testedColumns());
            return files.moveTo(table, table.currentSnapshot());
        }
    }

    /**
     * A folder of plain Parquet files. It has no manifests with bounds, so files are pruned only by their own footers.
     */
    final class OfFolder implements LookupFiles {
        /** Gives an estimate of a file's row count, which only its footer knows. */
        private static final int GUESSED_ROW_BYTES = 24;

        private final LookupSpec spec;
        private final Map<String, FileTask> files = new LinkedHashMap<>();

        private OfFolder(LookupSpec spec) {
            this.spec = spec;
            spec.target().plan(spec.scan().filter(), new ScanCounts()).forEach(file -> files.put(file.path(), file));
        }

        /**
         * Keeps the first listing. A folder has no commits, so a new listing could show a file that is half written.
         */
        @Override
        public List<String> refresh() {
            return List.of();
        }

        @Override
        public ScanTarget target() {
            return spec.target();
        }

        @Override
        public Set<String> paths() {
            return files.keySet();
        }

        @Override
        public FileTask task(String path) {
            return requireNonNull(files.get(path));
        }

        @Override
        public ZoneMap zoneMap(String path) {
            return new ZoneMap(task(path).length() / GUESSED_ROW_BYTES + 1, Map.of());
        }
    }
}
