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
 * Everything that the tasks of a DELETE, UPDATE or MERGE need, fixed at planning time.
 *
 * @param columns the fields of a new row: the stored columns in their exact types, followed in format version 3 by the
 *     row id
 * @param oldRows a scan of those columns, which reads the old versions of updated rows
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
