package io.flinklake.write.plan;

import java.io.Serializable;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * The append-only table to which a streaming sink diverts late changes.
 *
 * @param columns the sink's columns. The late table has these, followed by {@link #CHANGE_TYPE}
 */
public record LateTable(WritePlan plan, RowType columns) implements Serializable {
    public static final String CHANGE_TYPE = "_change_type";

    /** The names of files with keys to delete end with this if the writer has diverted those deletes already. */
    public static final String DIVERTED_KEYS = "-diverted";

    /** The late table's row for a change. */
    public static RowData row(RowData change, RowKind kind) {
        return new JoinedRowData(change, GenericRowData.of(StringData.fromString(kind.name())));
    }
}
