package io.flinklake.maintenance.compact;

import io.flinklake.commit.RowMoves;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.metastore.Sidecars;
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
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.iceberg.io.FileIO;

/** Writes the live rows of a group of files in the table's current partitioning and sort order. */
final class GroupRewriter {
    private final RewritePlan plan;
    private final RewritePlan.Group group;

    private GroupRewriter(RewritePlan plan, RewritePlan.Group group) {
        this.plan = plan;
        this.group = group;
    }

    /** Rewrites a group. After a failure none of its new files is left. */
    static RewriteResult rewrite(RewritePlan plan, RewritePlan.Group group, SortSpace space)
            throws IOException, InterruptedException {
        String origins = Sidecars.folder(plan.location()) + "/" + UUID.randomUUID() + ".origins";
        try {
            return new RewriteResult(group, new GroupRewriter(plan, group).copyRows(origins, space), origins);
        } catch (IOException | InterruptedException | RuntimeException e) {
            UncommittedFiles.delete(plan.location().io(), List.of(origins));
            if (Thread.interrupted()
                    || ExceptionUtils.findThrowable(e, ClosedByInterruptException.class)
                            .isPresent()) {
                // File access reports an interruption as a failure, which must not count against the group.
                throw new InterruptedException();
            }
            throw e;
        }
    }

    private List<WrittenFile> copyRows(String origins, SortSpace space) throws IOException, InterruptedException {
        FileLayout layout = plan.output().layout();
        boolean sorts = layout.order().isSorted()
                || (group.changesSpec() && layout.spec().isPartitioned());
        RowType columns = (RowType) plan.rows().table().type();
        int count = columns.getFieldCount();
        RowType withOrigin =
                RowType.of(Stream.concat(columns.getChildren().stream(), Stream.of(new IntType(), new IntType()))
                        .toArray(LogicalType[]::new));

        FileIO io = plan.location().io();
        try (RowSorter sorter = new RowSorter(RowSorter.Spec.by(layout::newSortKey), withOrigin, space);
                TaskReader reader = new TaskReader(plan.rows(), new ScanCounts());
                TableWriter writer = new TableWriter(layout, io, plan.output().dataFolder())) {
            try (RowMoves.Writer moves = new RowMoves.Writer(
                    io.newOutputFile(origins).create(), group.inputs().size())) {
                ThrowingConsumer<RowData, IOException> write = row -> {
                    writer.write(row);
                    moves.add(row.getInt(count), row.getInt(count + 1));
                };
                for (int input = 0; input < group.inputs().size(); input++) {
                    read(reader, plan.rows(), input, sorts ? sorter::add : write);
                }
                sorter.drain(write);
            }
            return writer.complete();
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
