package io.flinklake.sink.batch;

import io.flinklake.sink.KeyHash;
import io.flinklake.sink.SortOperator;
import io.flinklake.sink.SortSteps;
import io.flinklake.sink.rowlevel.ChangeRows;
import io.flinklake.sink.rowlevel.DeleteOperator;
import io.flinklake.sink.rowlevel.LocateOperator;
import io.flinklake.sink.rowlevel.RewriteOperator;
import io.flinklake.sink.rowlevel.RowChangeReports;
import io.flinklake.write.RowKey;
import io.flinklake.write.plan.ChangePlan;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.StatementKind;
import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.function.SerializableSupplier;

/** Builds the operators that come before the writers. */
final class SinkSteps {
    private SinkSteps() {}

    /**
     * Turns the query result of a DELETE, UPDATE or MERGE into complete new rows, plus {@link RowChangeReports} that
     * list the removed rows.
     */
    static DataStream<RowData> applyChanges(DataStream<RowData> changes, ChangePlan plan, ChangeRows input) {
        if (plan.request().statement() == StatementKind.DELETE) {
            return changes.transform("Delete", InternalTypeInfo.of(DeleteOperator.OUTPUT), new DeleteOperator(input));
        }
        DataStream<RowData> located = changes.transform(
                "Locate", InternalTypeInfo.of(LocateOperator.outputType(input)), new LocateOperator(input));
        DataStream<RowData> together = shuffle(located, () -> RowKey.ofLongs(LocateOperator.STRETCH));
        SerializableSupplier<RowKey> place = () -> RowKey.ofLongs(LocateOperator.STRETCH, LocateOperator.POSITION);
        return sort(together, RowSorter.Spec.by(place), RowKind.UPDATE_AFTER)
                .transform(
                        "Rewrite",
                        InternalTypeInfo.of(RewriteOperator.outputType(plan)),
                        new RewriteOperator(plan, input));
    }

    /** Leaves one row for each primary key, and puts the rows in the order that their files need. */
    static DataStream<RowData> arrange(DataStream<RowData> input, WritePlan plan) {
        SortSteps sorts = SortSteps.of(plan);
        DataStream<RowData> rows = input;
        if (sorts.byKey() != null) {
            rows = sort(shuffle(rows, sorts.byKey().key()), sorts.byKey(), RowKind.INSERT);
        }
        if (plan.needsShuffle()) {
            rows = shuffle(rows, plan.layout()::newPartitionKey);
        }
        return sorts.forFiles() == null ? rows : sort(rows, sorts.forFiles(), RowKind.INSERT);
    }

    static DataStream<RowData> shuffle(DataStream<RowData> rows, SerializableSupplier<RowKey> key) {
        return rows.partitionCustom((Integer hash, int tasks) -> hash % tasks, skippingReports(new KeyHash(key)));
    }

    /** Sends {@link RowChangeReports}, which have no key, to the first subtask. */
    private static KeySelector<RowData, Integer> skippingReports(KeyHash hash) {
        return row -> RowChangeReports.is(row) ? 0 : hash.getKey(row);
    }

    private static DataStream<RowData> sort(DataStream<RowData> rows, RowSorter.Spec spec, RowKind kind) {
        RowType type = ((InternalTypeInfo<RowData>) rows.getType()).toRowType();
        DataStream<RowData> sorted = rows.transform("Sort", rows.getType(), new SortOperator(spec, kind, type));
        SortSpace.reserveFor(sorted.getTransformation());
        return sorted;
    }
}
