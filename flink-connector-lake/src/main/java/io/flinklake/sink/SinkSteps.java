package io.flinklake.sink;

import io.flinklake.store.write.ChangePlan;
import io.flinklake.store.write.FileLayout;
import io.flinklake.store.write.RowKey;
import io.flinklake.store.write.Statement;
import io.flinklake.store.write.WritePlan;
import java.util.List;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.function.SerializableSupplier;

/** The operators that stand before the writers. */
final class SinkSteps {
    /** The share of a slot's managed memory that Flink's own sort asks for by default. */
    private static final int SORT_MEMORY_WEIGHT = 128;

    private SinkSteps() {}

    /** From the rows of a DELETE's, UPDATE's or MERGE's query to whole new rows, and reports of those that go. */
    static DataStream<RowData> applyChanges(DataStream<RowData> changes, ChangePlan plan, ChangeRows input) {
        if (plan.request().statement() == Statement.DELETE) {
            return changes.transform("Delete", InternalTypeInfo.of(DeleteOperator.OUTPUT), new DeleteOperator(input));
        }
        DataStream<RowData> located = changes.transform(
                "Locate", InternalTypeInfo.of(LocateOperator.outputType(input)), new LocateOperator(input));
        DataStream<RowData> together = shuffle(located, () -> RowKey.ofLongs(LocateOperator.STRETCH));
        SerializableSupplier<RowKey> place = () -> RowKey.ofLongs(LocateOperator.STRETCH, LocateOperator.POSITION);
        return sort(together, new SortOperator.Spec(place, RowKind.UPDATE_AFTER, SortOperator.Ties.KEEP_ALL, ""))
                .transform(
                        "Rewrite",
                        InternalTypeInfo.of(RewriteOperator.outputType(plan)),
                        new RewriteOperator(plan, input));
    }

    /** Leaves one row for each primary key, and puts the rows in the order that their files need. */
    static DataStream<RowData> arrange(DataStream<RowData> input, WritePlan plan) {
        FileLayout layout = plan.layout();
        List<Integer> keyIds = plan.rules().keyIds();
        DataStream<RowData> rows = input;
        if (!keyIds.isEmpty()) {
            boolean alsoFileOrder = plan.singlePartition() && layout.isSortedByJust(keyIds);
            SerializableSupplier<RowKey> key = alsoFileOrder ? layout::newSortKey : () -> layout.newKey(keyIds);
            SortOperator.Ties ties =
                    plan.rules().replacesByKey() ? SortOperator.Ties.KEEP_LAST : SortOperator.Ties.REFUSE;
            rows = sort(shuffle(rows, key), new SortOperator.Spec(key, RowKind.INSERT, ties, plan.table()));
            if (alsoFileOrder) {
                return rows;
            }
        }
        if (plan.needsShuffle()) {
            rows = shuffle(rows, layout::newPartitionKey);
        }
        return plan.needsSort()
                ? sort(rows, new SortOperator.Spec(layout::newSortKey, RowKind.INSERT, SortOperator.Ties.KEEP_ALL, ""))
                : rows;
    }

    private static DataStream<RowData> shuffle(DataStream<RowData> rows, SerializableSupplier<RowKey> key) {
        return rows.partitionCustom((Integer hash, int tasks) -> hash % tasks, new KeyHash(key));
    }

    private static DataStream<RowData> sort(DataStream<RowData> rows, SortOperator.Spec spec) {
        RowType type = ((InternalTypeInfo<RowData>) rows.getType()).toRowType();
        DataStream<RowData> sorted = rows.transform("Sort", rows.getType(), new SortOperator(spec, type));
        sorted.getTransformation()
                .declareManagedMemoryUseCaseAtOperatorScope(ManagedMemoryUseCase.OPERATOR, SORT_MEMORY_WEIGHT);
        return sorted;
    }
}
