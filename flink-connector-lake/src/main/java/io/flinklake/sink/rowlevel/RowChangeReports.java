package io.flinklake.sink.rowlevel;

import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.types.RowKind;

/**
 * Carries a task's {@link RowChanges} to the committer inside the stream of rows, because Sink V2 offers no other
 * channel. A report is a row of kind DELETE in which only the last field is set. Each operator passes it on.
 */
public final class RowChangeReports {
    private RowChangeReports() {}

    /** Returns the row type of a stream that mixes reports with rows of these fields. */
    static RowType among(List<LogicalType> fields) {
        LogicalType report = new VarBinaryType(VarBinaryType.MAX_LENGTH);
        return RowType.of(Stream.concat(fields.stream().map(type -> type.copy(true)), Stream.of(report))
                .toArray(LogicalType[]::new));
    }

    static RowData of(RowChanges changes, RowType stream) throws IOException {
        GenericRowData row = new GenericRowData(RowKind.DELETE, stream.getFieldCount());
        row.setField(row.getArity() - 1, changes.toBytes());
        return row;
    }

    public static boolean is(RowData row) {
        return row.getRowKind() == RowKind.DELETE;
    }

    public static RowChanges read(RowData report) throws IOException {
        return RowChanges.fromBytes(report.getBinary(report.getArity() - 1));
    }
}
