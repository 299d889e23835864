package io.flinklake.index;

import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.BoundField;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.FileLayout;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds segments from data files, sorting in bounded memory. */
public final class SegmentWriter {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentWriter.class);

    private final SnapshotScan table;
    private final IndexDefinition index;
    private final FileLayout layout;
    private final RowType entryType;

    /** Creates a writer. The schema of {@code state} must be at least as new as that of any file to be indexed. */
    public SegmentWriter(TableLocation location, Table state, IndexDefinition index) {
        this.table = SegmentLayout.columnsOf(location, state, index.fieldIds());
        List<BoundField> entry = SegmentLayout.withPlace(SegmentLayout.exact(table, index.fieldIds()));
        this.index = index;
        this.layout = SegmentLayout.of(entry, index.key());
        this.entryType = RowType.of(entry.stream().map(BoundField::declared).toArray(LogicalType[]::new));
    }

    /**
     * Adds files that are about to be committed to each of the table's indexes. A failure here must not fail the write.
     */
    public static void indexNewFiles(TableLocation location, List<WrittenFile> written, SortSpace space)
            throws InterruptedException {
        indexNewFiles(location, location::operations, written, space);
    }

    /** Like the other form, for a caller that keeps the table's operations, whose refresh is cheaper than a load. */
    public static void indexNewFiles(
            TableLocation location, Supplier<TableOperations> table, List<WrittenFile> written, SortSpace space)
            throws InterruptedException {
        List<FileTask> files = written.stream().map(WrittenFile::toTask).toList();
        try {
            TableOperations operations = files.isEmpty() ? null : table.get();
            if (operations == null || operations.current() == null) {
                return;
            }
            Table state = new BaseTable(operations, location.path());
            for (IndexDefinition index : IndexDefinition.allIn(state.properties())) {
                if (index.hasAllColumnsIn(state.schema())) {
                    for (List<FileTask> group : SegmentSizes.group(files, 1)) {
                        new SegmentWriter(location, state, index).write(group, space);
                    }
                }
            }
        } catch (IOException | RuntimeException e) {
            LOG.warn("Cannot index the new files of {}; they are scanned until ALTER INDEX ... REFRESH", location, e);
        }
    }

    /** Writes and publishes one segment. */
    public void write(List<FileTask> files, SortSpace space) throws IOException, InterruptedException {
        FileIO io = table.location().io();
        List<Segment.Covered> covered = new ArrayList<>();
        try (RowSorter sorter = new RowSorter(RowSorter.Spec.by(layout::newSortKey), entryType, space);
                TaskReader reader = new TaskReader(table, new ScanCounts());
                TableWriter writer = new TableWriter(layout, io, index.folder(table.location()))) {
            for (FileTask file : files) {
                covered.add(new Segment.Covered(file.path(), addEntries(reader, file, covered.size(), sorter)));
            }
            sorter.drain(writer::write);
            for (WrittenFile written : writer.complete()) {
                new Segment(SegmentFile.of(io, written.location(), written.bytes()), covered, Instant.now())
                        .publish(io);
            }
        }
    }

    /**
     * Adds an entry for each row of a file, and returns the number of rows. Deleted rows get entries too, because they
     * are live in earlier snapshots.
     */
    private long addEntries(TaskReader reader, FileTask file, int ordinal, RowSorter sorter)
            throws IOException, InterruptedException {
        GenericRowData place = GenericRowData.of(ordinal, 0L);
        JoinedRowData entry = new JoinedRowData();
        long rows = 0;
        List<ColumnRef> columns = ColumnRef.all((RowType) table.table().type());
        try (FileScan scan = reader.scan(file.withoutDeletes(), RowScope.WHOLE_FILE, columns, Filter.all())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                VectorRow values = new VectorRow(batch.columns());
                for (int i = 0; i < batch.size(); i++) {
                    place.setField(1, batch.position(i));
                    sorter.add(entry.replace(values.at(i), place));
                }
                rows += batch.size();
            }
        }
        return rows;
    }
}
