package io.flinklake.write.plan;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.write.rowlevel.ChangeRequest;
import io.flinklake.write.rowlevel.RowAssignments;
import io.flinklake.write.rowlevel.TableRead;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/**
 * All that the tasks of a DELETE, UPDATE or MERGE need, fixed when it is planned.
 *
 * @param columns the stored columns in their exact types, and in format 3 the row id after them: a new row's fields
 * @param oldRows those columns, to read the rows that are updated
 * @param assignments for each action, where each of the stored columns gets its value
 */
public record ChangePlan(
        WritePlan write, ChangeRequest request, RowType columns, SnapshotScan oldRows, RowAssignments assignments)
        implements Serializable {

    /** Checks a statement against the stored table, and changes nothing there. */
    public static ChangePlan of(
            TableLocation location, WriteRequest table, ChangeRequest request, List<TableRead> reads) {
        return new ChangePlanner(location, table, request).plan(reads);
    }
}
