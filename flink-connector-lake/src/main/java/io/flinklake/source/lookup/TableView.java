package io.flinklake.source.lookup;

import io.flinklake.index.KeyNarrowing;
import io.flinklake.parquet.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.store.scan.FileDirectory;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.IcebergTarget;
import io.flinklake.store.scan.ScanTarget;
import java.util.List;
import org.apache.iceberg.Table;

/** The files of a lookup join's table, as of its last refresh. */
sealed interface TableView extends AutoCloseable {
    static TableView of(LookupSpec spec, ScanCounts counts) {
        return spec.target() instanceof IcebergTarget table ? new OfTable(spec, table, counts) : new OfFolder(spec);
    }

    void refresh();

    @Override
    default void close() {}

    ScanTarget target();

    /** Every file that might hold a row which passes a filter on the spec's tested columns. */
    List<FileTask> plan(Filter filter);

    final class OfTable implements TableView {
        private final LookupSpec spec;
        private final IcebergTarget planned;
        private final Table table;
        private final FileDirectory files;
        private final ScanCounts counts;
        private KeyNarrowing indexes;

        private OfTable(LookupSpec spec, IcebergTarget planned, ScanCounts counts) {
            this.counts = counts;
            this.spec = spec;
            this.planned = planned;
            this.table = planned.location().load();
            this.files = new FileDirectory(planned, spec.testedColumns());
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
            return indexes.narrow(files.plan(filter), filter);
        }

        private KeyNarrowing look() {
            if (spec.refreshInterval() == null) {
                files.moveTo(table, planned.snapshotIn(table));
            } else {
                planned.plannedSchema().checkStillFits(table, spec.scan().columns());
                planned.plannedSchema().checkStillFits(table, spec.testedColumns());
                files.moveTo(table, table.currentSnapshot());
            }
            return new KeyNarrowing(files.target().in(table), spec.scan().indexes(), spec.keyColumns(), counts);
        }
    }

    /** Plain files have no bounds but those in their footers. */
    final class OfFolder implements TableView {
        private final LookupSpec spec;
        private final List<FileTask> files;

        private OfFolder(LookupSpec spec) {
            this.spec = spec;
            this.files = spec.target().plan(spec.scan().filter(), new ScanCounts());
        }

        /** A folder has no commits, so a new listing could show a file that is half written. */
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
