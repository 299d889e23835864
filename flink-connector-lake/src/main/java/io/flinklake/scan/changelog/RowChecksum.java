package io.flinklake.scan.changelog;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.LiveFiles;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.deletes.ChangedRows;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.FlinkTypes;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.parquet.column.values.bloomfilter.XxHash;

/**
 * Tells whether changes to a table's files leave its rows unchanged, for some columns and a filter. It adds a 64-bit
 * hash of each added row and subtracts that of each removed row, so it needs neither to store nor to sort rows.
 */
final class RowChecksum implements AutoCloseable {
    private static final XxHash HASH = new XxHash();

    private final List<ColumnRef> columns;
    private final Filter filter;
    private final TaskReader reader;
    private final RowDataSerializer serializer;
    private long sum;
    private long rows;

    RowChecksum(SnapshotScan target, List<ColumnRef> columns, Filter filter) {
        this.columns = columns;
        this.filter = filter;
        this.reader = new TaskReader(target, new ScanCounts());
        this.serializer = new RowDataSerializer(columns.stream()
                .map(column -> FlinkTypes.nullable(column.type()))
                .toArray(LogicalType[]::new));
    }

    void add(LiveFiles.Change change) {
        FileTask file = IcebergFiles.task(change.either());
        if (change.before() == null || change.after() == null) {
            add(file, change.before() == null ? 1 : -1);
            return;
        }
        ChangedRows changed =
                reader.changedSince(IcebergFiles.task(change.before()).deletes(), file);
        if (!changed.all().isEmpty()) {
            add(file.withoutDeletes().selecting(changed.revived()), 1);
            add(file.withoutDeletes().selecting(changed.deleted()), -1);
        }
    }

    boolean isZero() {
        return sum == 0 && rows == 0;
    }

    @Override
    public void close() {
        reader.close();
    }

    private void add(FileTask file, int sign) {
        try (FileScan scan = reader.scan(file, RowScope.WHOLE_FILE, columns, filter)) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                VectorRow row = new VectorRow(batch.columns());
                for (int i = 0; i < batch.size(); i++) {
                    BinaryRowData bytes = serializer.toBinaryRow(row.at(i));
                    sum += sign
                            * HASH.hashByteBuffer(ByteBuffer.wrap(
                                    bytes.getSegments()[0].getArray(), bytes.getOffset(), bytes.getSizeInBytes()));
                }
                rows += (long) sign * batch.size();
            }
        }
    }
}
