package io.flinklake.maintenance.compact;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.FileLayout;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.rowlevel.RowLineage;
import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.ThrowingConsumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * The uncommitted new files of one group, with the input file and position that each row came from. That mapping is
 * kept on the task's local disk, and is read only if rows were deleted during the rewrite.
 */
final class RewriteResult implements AutoCloseable {
    private final RewritePlan.Group group;
    private final java.nio.file.Path origins;
    private List<WrittenFile> files = List.of();

    private RewriteResult(RewritePlan.Group group, java.nio.file.Path origins) {
        this.group = group;
        this.origins = origins;
    }

    /** Writes the live rows of a group in the table's current partitioning and sort order. */
    static RewriteResult write(RewritePlan plan, RewritePlan.Group group, SortSpace space)
            throws IOException, InterruptedException {
        RewriteResult rewritten = new RewriteResult(
                group, space.task().getIOManager().createChannel().getPathFile().toPath());
        try {
            rewritten.copyRows(plan, space);
            return rewritten;
        } catch (IOException | InterruptedException | RuntimeException e) {
            rewritten.close();
            throw e;
        }
    }

    RewritePlan.Group group() {
        return group;
    }

    List<WrittenFile> files() {
        return files;
    }

    /**
     * Maps positions in the input files to positions in the new files. It takes one bitmap for each input, and returns
     * one for each new file.
     */
    List<RoaringBitmap> locate(List<RoaringBitmap> byInput) throws IOException {
        List<RoaringBitmap> found =
                Stream.generate(RoaringBitmap::new).limit(files.size()).toList();
        if (byInput.stream().allMatch(RoaringBitmap::isEmpty)) {
            return found;
        }
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(origins)))) {
            for (int file = 0; file < files.size(); file++) {
                long rows = files.get(file).metrics().recordCount();
                for (int position = 0; position < rows; position++) {
                    if (byInput.get(in.readInt()).contains(in.readInt())) {
                        found.get(file).add(position);
                    }
                }
            }
        }
        return found;
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(origins);
    }

    private void copyRows(RewritePlan plan, SortSpace space) throws IOException, InterruptedException {
        FileLayout layout = plan.output().layout();
        boolean sorts = layout.order().isSorted()
                || (group.changesSpec() && layout.spec().isPartitioned());
        RowType columns = (RowType) plan.rows().table().type();
        int count = columns.getFieldCount();
        RowType withOrigin =
                RowType.of(Stream.concat(columns.getChildren().stream(), Stream.of(new IntType(), new IntType()))
                        .toArray(LogicalType[]::new));
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(origins)));
                RowSorter sorter = new RowSorter(RowSorter.Spec.by(layout::newSortKey), withOrigin, space);
                TaskReader reader = new TaskReader(plan.rows(), new ScanCounts());
                TableWriter writer = new TableWriter(
                        layout, plan.location().io(), plan.output().dataFolder())) {
            ThrowingConsumer<RowData, IOException> write = row -> {
                writer.write(row);
                out.writeInt(row.getInt(count));
                out.writeInt(row.getInt(count + 1));
            };
            for (int input = 0; input < group.inputs().size(); input++) {
                read(reader, plan.rows(), input, sorts ? sorter::add : write);
            }
            sorter.drain(write);
            out.flush();
            files = writer.complete();
        }
    }

    /**
     * Reads the live rows of one input. Each row has its lineage columns filled in, followed by the input's number and
     * the row's position in that input.
     */
    private void read(TaskReader reader, SnapshotScan rows, int number, ThrowingConsumer<RowData, IOException> consumer)
            throws IOException, InterruptedException {
        RewritePlan.Input input = group.inputs().get(number);
        RowType columns = (RowType) rows.table().type();
        int rowId = RowLineage.rowIdIn(rows);
        int plain = rowId < 0 ? columns.getFieldCount() : rowId;
        GenericRowData rest = new GenericRowData(columns.getFieldCount() - plain + 2);
        rest.setField(rest.getArity() - 2, number);
        JoinedRowData row = new JoinedRowData();
        try (FileScan scan = reader.scan(input.file(), RowScope.WHOLE_FILE, ColumnRef.all(columns), Filter.all())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                VectorRow values = new VectorRow(batch.columns().subList(0, plain));
                VectorRow lineage = new VectorRow(batch.columns().subList(plain, columns.getFieldCount()));
                for (int i = 0; i < batch.size(); i++) {
                    if (rowId >= 0) {
                        inherit(lineage.at(i), input, batch.position(i), rest);
                    }
                    rest.setField(rest.getArity() - 1, Math.toIntExact(batch.position(i)));
                    consumer.accept(row.replace(values.at(i), rest));
                }
            }
        }
    }

    /**
     * Fills in the lineage values that a row inherits from its file. A file from before an upgrade to format version 3
     * may have no first row id, and then its rows have no lineage yet.
     */
    private static void inherit(RowData stored, RewritePlan.Input input, long position, GenericRowData out) {
        Long first = input.firstRowId();
        out.setField(
                0, !stored.isNullAt(0) ? Long.valueOf(stored.getLong(0)) : first == null ? null : first + position);
        out.setField(
                1,
                !stored.isNullAt(1) ? Long.valueOf(stored.getLong(1)) : first == null ? null : input.sequenceNumber());
    }
}
