package io.flinklake.source.lookup;

import io.flinklake.index.IndexPruner;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.util.List;
import org.apache.iceberg.Table;

/** The files of a lookup join's table, as of its last refresh. */
sealed interface LookupFiles extends AutoCloseable {
    static LookupFiles of(LookupSpec spec, ScanCounts counts) {
        return spec.target() instanceof SnapshotScan table ? new OfTable(spec, table, counts) : new OfFolder(spec);
    }

    void refresh();

    @Override
    default void close() {}

    ScanTarget target();

    /** Every file that might hold a row which passes a filter on the spec's tested columns. */
    List<FileTask> plan(Filter filter);

    final class OfTable implements LookupFiles {
        private final LookupSpec spec;
        private final SnapshotScan planned;
        private final Table table;
        private final FileStatsIndex files;
        private final ScanCounts counts;
        private IndexPruner indexes;

        private OfTable(LookupSpec spec, SnapshotScan planned, ScanCounts counts) {
            this.counts = counts;
            this.spec = spec;
            this.planned = planned;
            this.table = planned.location().load();
            this.files = new FileStatsIndex(planned, spec.testedColumns());
            this.indexes = look();
        }

        @Override
        public void refresh() {
            table.refresh();
            indexes.close();
            indexes = look();
        }

        @Override
        public void close() {
            indexes.close();
        }

        @Override
        public ScanTarget target() {
            return files.target();
        }

        @Override
        public List<FileTask> plan(Filter filter) {
            return indexes.prune(files.plan(filter), filter);
        }

        private IndexPruner look() {
            if (spec.refreshInterval() == null) {
                files.moveTo(table, planned.snapshotIn(table));
            } else {
                planned.plannedSchema().checkCompatible(table, spec.scan().columns());
                planned.plannedSchema().checkCompatible(table, spec.testedColumns());
                files.moveTo(table, table.currentSnapshot());
            }
            return new IndexPruner(files.target().withTable(table), spec.scan().indexes(), spec.keyColumns(), counts);
        }
    }

    /**
     * A folder of plain Parquet files. It has no manifests with bounds, so files are pruned only by their own footers.
     */
    final class OfFolder implements LookupFiles {
        private final LookupSpec spec;
        private final List<FileTask> files;

        private OfFolder(LookupSpec spec) {
            this.spec = spec;
            this.files = spec.target().plan(spec.scan().filter(), new ScanCounts());
        }

        /**
         * Keeps the first listing. A folder has no commits, so a new listing could show a file that is half written.
         */
        @Override
        public void refresh() {}

        @Override
        public ScanTarget target() {
            return spec.target();
        }

        @Override
        public List<FileTask> plan(Filter filter) {
            return files;
        }
    }
}
