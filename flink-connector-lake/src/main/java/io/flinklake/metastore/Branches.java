package io.flinklake.metastore;

import io.flinklake.schema.TableGeneration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/** What holds for the branches of a table. They all share its columns, its primary key and its other properties. */
public final class Branches {
    private Branches() {}

    /** The current snapshots of all branches that have the table's present definition, with main's first. */
    public static List<Snapshot> heads(Table table) {
        return Stream.concat(
                        Stream.ofNullable(table.currentSnapshot()),
                        table.refs().values().stream()
                                .filter(SnapshotRef::isBranch)
                                .map(ref -> table.snapshot(ref.snapshotId()))
                                .filter(head -> !TableGeneration.isEarlier(head, table.properties())))
                .distinct()
                .toList();
    }

    /** Refuses a branch or tag whose rows were written before the table got its present columns or primary key. */
    public static void checkFitsDefinition(TableLocation table, TableMetadata state, String ref) {
        long head = state.ref(ref).snapshotId();
        String change = null;
        if (TableGeneration.isEarlier(state.snapshot(head), state.properties())) {
            change = "REPLACE TABLE";
        } else if (PrimaryKeys.missesCheck(SnapshotUtil.ancestorsOf(head, state::snapshot), state.properties())) {
            change = "the table got its primary key";
        }
        if (change != null) {
            throw new ValidationException(
                    "Cannot use '%s' of table %s: it parted from main before %s, so its rows may not fit the table. Read its snapshot with 'scan.snapshot-id' and a DDL of that time, or drop it."
                            .formatted(ref, table, change));
        }
    }
}
