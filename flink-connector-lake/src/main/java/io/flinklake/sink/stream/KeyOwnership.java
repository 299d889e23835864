package io.flinklake.sink.stream;

import io.flinklake.commit.stream.KeyShare;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.sink.KeyHash;
import io.flinklake.sink.SortSteps;
import io.flinklake.write.FileLayout;
import io.flinklake.write.InputField;
import io.flinklake.write.plan.WritePlan;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.table.data.RowData;

/** Tells which keys the sink's shuffle sends to one writer. */
final class KeyOwnership {
    private final WritePlan plan;
    private final KeyShare share;
    private final int writers;
    private final int keyGroups;

    KeyOwnership(WritePlan plan, UUID sinkId, TaskInfo task) {
        this.plan = plan;
        this.writers = task.getNumberOfParallelSubtasks();
        this.keyGroups = task.getMaxNumberOfParallelSubtasks();
        this.share = KeyShare.of(sinkId, task.getIndexOfThisSubtask(), writers, keyGroups);
    }

    KeyShare share() {
        return share;
    }

    /** The tag for the names of files that hold only this writer's keys. A lone writer needs none. */
    String tag() {
        return writers == 1 ? "" : share.tag();
    }

    /** Creates a test for the sink's input rows. */
    Predicate<RowData> ofInput() {
        return writers == 1 ? any -> true : test(plan.layout());
    }

    /** The fraction of a table's rows that pass {@link #ofStored}. */
    double storedFraction(SnapshotScan keys) {
        return dividesStoredKeys(keys) ? 1.0 / writers : 1;
    }

    /** Returns what creates tests for the rows of a scan of the key columns. They pass at least this writer's keys. */
    Supplier<Predicate<RowData>> ofStored(SnapshotScan keys) {
        if (!dividesStoredKeys(keys)) {
            return () -> any -> true;
        }
        List<InputField> fields = InputField.ofScan(keys, plan.validation().keyIds());

        return () -> test(plan.layout().over(fields));
    }

    /**
     * Whether the shuffle's hash can be computed from a scan of the key columns. It cannot if it includes a static
     * partition, or if a key column has been widened since the job was planned.
     */
    private boolean dividesStoredKeys(SnapshotScan keys) {
        return writers > 1
                && plan.validation().keyIds().stream()
                        .allMatch(id ->
                                keys.storedField(id).type().equals(plan.schema().findType(id)))
                && (!SortSteps.keyOrdersFiles(plan)
                        || FileLayout.liveFields(plan.layout().spec()).isEmpty());
    }

    private Predicate<RowData> test(FileLayout layout) {
        List<Integer> keyIds = plan.validation().keyIds();
        boolean ordersFiles = SortSteps.keyOrdersFiles(plan);
        KeyHash hash = new KeyHash(() -> SortSteps.primaryKey(layout, keyIds, ordersFiles));
        return row -> KeyGroupRangeAssignment.assignKeyToParallelOperator(hash.getKey(row), keyGroups, writers)
                == share.writer();
    }
}
