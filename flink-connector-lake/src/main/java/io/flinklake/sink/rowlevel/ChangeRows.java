package io.flinklake.sink.rowlevel;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.ValueCollector;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Describes where the rows of a DELETE, UPDATE or MERGE query hold the fields that the sink needs.
 *
 * <pre>
 * flat:    new values..., file, position                       every row takes the only action
 * nested:  ROW(new values..., action), file, position, join values...
 * </pre>
 *
 * In the nested form, file and position are NULL for a row to insert, and the ROW is NULL if there is nothing to do.
 *
 * @param joinColumns the table's columns that the join values are compared with
 */
public record ChangeRows(Form form, RowType type, List<ColumnRef> joinColumns) implements Serializable {
    /**
     * The action of a row that is matched but stays unchanged. The statement still fails if that row is matched twice.
     */
    public static final int KEEP = -1;

    public enum Form {
        FLAT,
        NESTED
    }

    int fileAt() {
        return type.getFieldCount() - joinColumns.size() - 2;
    }

    int positionAt() {
        return fileAt() + 1;
    }

    /** A row type that starts with the new values. */
    RowType valuesType() {
        return form == Form.FLAT ? type : (RowType) type.getTypeAt(0);
    }

    @Nullable
    RowData values(RowData row) {
        return form == Form.FLAT
                ? row
                : row.isNullAt(0) ? null : row.getRow(0, valuesType().getFieldCount());
    }

    int action(RowData values) {
        return form == Form.FLAT ? 0 : values.getInt(valuesType().getFieldCount() - 1);
    }

    List<ValueCollector> newJoinCollectors() {
        return IntStream.range(0, joinColumns.size())
                .mapToObj(i -> new ValueCollector(
                        joinColumns.get(i), type.getTypeAt(positionAt() + 1 + i), positionAt() + 1 + i))
                .toList();
    }
}
