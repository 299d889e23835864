package io.flinklake.store.scan;

import io.flinklake.parquet.Batch;
import io.flinklake.parquet.Field;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.ScanCounts;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import java.util.List;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Scans the live rows of data files. It keeps the last file open, with its deletes, for that file's next split. */
public final class TaskReader implements AutoCloseable {
    private record Open(String path, ParquetFile file, Field table, RoaringBitmap deleted) {}

    private final ScanTarget target;
    private final ScanCounts counts;
    private final FileIO io;
    private @Nullable EqualityDeletes equalityDeletes;
    private @Nullable Open open;

    public TaskReader(ScanTarget target, ScanCounts counts) {
        this.target = target;
        this.counts = counts;
        this.io = target.location().io();
    }

    /** The scan must be closed before the next is started. */
    public FileScan scan(FileTask task, ByteRange split, long firstRow, List<ColumnRef> columns, Filter filter) {
        Open current = open(task);
        RowScope scope = new RowScope(split, firstRow, null, current.deleted().isEmpty() ? null : current.deleted());
        if (task.deletes().stream().noneMatch(DeleteSource.Equalities.class::isInstance)) {
            return current.file().scan(current.table(), columns, filter, scope);
        }
        // The filter goes first, so that keys are read only for rows that pass it.
        RowScope passed = filter.equals(Filter.ALL) ? scope : scope.selecting(positions(current, filter, scope));
        if (equalityDeletes == null) {
            equalityDeletes = new EqualityDeletes(io, ((IcebergTarget) target).fields(), counts);
        }
        RoaringBitmap deleted = equalityDeletes.deleted(current.file(), task, passed);
        deleted.or(current.deleted());
        return current.file()
                .scan(current.table(), columns, Filter.ALL, new RowScope(split, firstRow, passed.selected(), deleted));
    }

    @Override
    public void close() {
        if (open != null) {
            ParquetFile file = open.file();
            open = null;
            file.close();
        }
    }

    private Open open(FileTask task) {
        if (open == null || !open.path().equals(task.path())) {
            close();
            RoaringBitmap deleted = PositionDeletes.load(io, task.path(), task.deletes(), counts);
            Field table = target.table(task);
            open = new Open(task.path(), InputFileSource.open(io, task.path(), task.length(), counts), table, deleted);
        }
        return open;
    }

    private static RoaringBitmap positions(Open file, Filter filter, RowScope scope) {
        RoaringBitmap positions = new RoaringBitmap();
        try (FileScan scan = file.file().scan(file.table(), List.of(), filter, scope)) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    positions.add(Math.toIntExact(batch.position(row)));
                }
            }
        }
        return positions;
    }
}
