package io.flinklake.commit;

import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.schema.BoundField;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.FileLayout;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * Copies rows of a pending commit's files to new files. It uses the stored types, because a restored job's DDL may be
 * narrower than the one that wrote the files.
 */
public final class RowCopy {
    private final TableLocation location;
    private final Table table;
    private final Schema columns;
    private final Map<String, String> properties;

    /**
     * Prepares copies of some of the table's columns.
     *
     * @param properties the write properties of the new files
     */
    public RowCopy(TableLocation location, Table table, Schema columns, Map<String, String> properties) {
        this.location = location;
        this.table = table;
        this.columns = columns;
        this.properties = properties;
    }

    /** Writes the given rows of each file into a folder, unpartitioned and in their order. */
    public List<WrittenFile> write(List<WrittenFile> files, RowScope rows, String folder) throws IOException {
        List<BoundField> fields = columns.columns().stream()
                .flatMap(column -> BoundField.exact(column).stream())
                .toList();
        SnapshotScan stored = SnapshotScan.of(location, table, fields);
        FileLayout layout = new FileLayout(
                columns, fields, Set.of(), PartitionSpec.unpartitioned(), SortOrder.unsorted(), properties);
        List<ColumnRef> read = ColumnRef.all((RowType) stored.table().type());
        try (TableWriter writer = new TableWriter(layout, table.io(), folder);
                TaskReader reader = new TaskReader(stored, new ScanCounts())) {
            for (WrittenFile file : files) {
                try (FileScan scan = reader.scan(file.toTask(), rows, read, Filter.all())) {
                    for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                        VectorRow row = new VectorRow(batch.columns());
                        for (int i = 0; i < batch.size(); i++) {
                            writer.write(row.at(i));
                        }
                    }
                }
            }
            return writer.complete();
        }
    }

    /** Copies a file without some of its rows. Returns the copies, which have the file's partition. */
    public List<WrittenFile> without(WrittenFile file, RoaringBitmap positions, String folder) throws IOException {
        return write(List.of(file), RowScope.WHOLE_FILE.without(positions), folder).stream()
                .map(copy -> new WrittenFile(
                        copy.location(), copy.bytes(), file.partition(), copy.metrics(), copy.splitOffsets()))
                .toList();
    }
}
