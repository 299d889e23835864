package io.flinklake.catalog.system;

import static java.util.Objects.requireNonNull;

import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads a system table in a single task, one manifest at a time. It sees the table's state when the job runs. */
final class SystemTableInput extends GenericInputFormat<RowData> implements NonParallelInput {
    private static final long serialVersionUID = 1L;

    private final TableLocation location;
    private final String kind;
    private final RowType type;

    private transient @Nullable ExecutorService pool;
    private transient @Nullable CloseableIterator<RowData> rows;

    SystemTableInput(TableLocation location, String kind, RowType type) {
        this.location = location;
        this.kind = kind;
        this.type = type;
    }

    @Override
    public void open(GenericInputSplit split) {
        if (kind.equals(SystemTable.INDEXES)) {
            start(CloseableIterable.withNoopClose(IndexRows.of(location)), IndexRows.SCHEMA.asStruct());
            return;
        }
        Table stored = location.load();
        location.checkScannable();
        TableSupport.checkNotMoved(
                location, ((HasTableOperations) stored).operations().current());
        Table table = SystemTable.metadata(stored, kind);
        // Use a private pool: Iceberg's shared one would keep the class loader of the first job that used it.
        pool = Executors.newSingleThreadExecutor();
        start(
                CloseableIterable.concat(CloseableIterable.transform(
                        table.newScan().planWith(pool).planFiles(),
                        task -> task.asDataTask().rows())),
                table.schema().asStruct());
    }

    @Override
    public boolean reachedEnd() {
        return !requireNonNull(rows).hasNext();
    }

    @Override
    public RowData nextRecord(RowData reuse) {
        return requireNonNull(rows).next();
    }

    @Override
    public void close() {
        if (pool != null) {
            pool.shutdownNow();
        }
        IOUtils.closeQuietly(rows);
    }

    private void start(CloseableIterable<StructLike> stored, Types.StructType struct) {
        rows = CloseableIterable.transform(stored, row -> FlinkValues.row(row, struct, type))
                .iterator();
    }
}
