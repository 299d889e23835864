package io.flinklake.scan;

import io.flinklake.io.InputFileSource;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ColumnSummary;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileEntry;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.BoundField;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LeafVector;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types.NestedField;

/** Reads a stored timestamp column's values and bounds as epoch milliseconds, rounded down, whatever a DDL declares. */
public final class StoredTimeColumn {
    private final SnapshotScan target;
    private final ColumnRef column;

    public StoredTimeColumn(TableLocation location, Table table, NestedField field) {
        this.target = SnapshotScan.of(
                location, table, List.of(new BoundField(field.name(), new TimestampType(3), field, List.of())));
        this.column = target.leafColumns().get(0);
    }

    /** A scan of only this column. */
    public SnapshotScan target() {
        return target;
    }

    public ColumnRef column() {
        return column;
    }

    /** The column's bounds in a file's manifest entry. They also cover the file's deleted rows. */
    public Bounds bounds(DataFile file, PartitionSpec spec) {
        return target.zoneMap(new FileEntry(file, spec, List.of()), List.of(column))
                .column(column)
                .bounds();
    }

    /** Reads the count, minimum and maximum of the times in those rows of a file that pass a filter. */
    public ColumnSummary read(FileTask file, RowScope rows, Filter filter) {
        ColumnSummary times = ColumnSummary.EMPTY;
        try (TaskReader reader = new TaskReader(target, new ScanCounts());
                FileScan scan = reader.scan(file, rows, List.of(column), filter)) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                times = times.plus(ColumnSummary.of((LeafVector) batch.columns().get(0)));
            }
        }
        return times;
    }

    /** A row group's byte offset, row count and time bounds, from the file's footer. */
    public record RowGroup(long start, long rows, Bounds bounds) {}

    public List<RowGroup> rowGroups(FileTask file, ScanCounts counts) {
        try (ParquetFile open = InputFileSource.open(target.location().io(), file.path(), file.length(), counts)) {
            List<Long> starts = open.rowGroupStarts();
            List<ZoneMap> zones = open.zoneMaps(target.table(file), List.of(column));
            return IntStream.range(0, zones.size())
                    .mapToObj(i -> new RowGroup(
                            starts.get(i),
                            zones.get(i).rowCount(),
                            zones.get(i).column(column).bounds()))
                    .toList();
        }
    }
}
