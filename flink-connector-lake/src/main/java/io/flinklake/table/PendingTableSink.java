package io.flinklake.table;

import io.flinklake.sink.stream.StreamSink;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import java.util.function.Function;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.data.RowData;

/**
 * The sink of a CREATE TABLE AS or REPLACE TABLE. A job that ends in one commit stores the table with that commit. A
 * stream that commits at each checkpoint creates its table at the start, so that others can read it.
 *
 * @param streamSink creates the streaming sink for a write plan
 */
record PendingTableSink(
        PendingTable pending,
        TableDefinition table,
        WriteRequest request,
        Input input,
        Function<WritePlan, DataStreamSinkProvider> streamSink)
        implements DataStreamSinkProvider {

    /** The kind of input that the query produces. */
    enum Input {
        BATCH,
        INSERT_STREAM,
        CHANGELOG
    }

    @Override
    public DataStreamSink<?> consumeDataStream(ProviderContext context, DataStream<RowData> rows) {
        boolean commitsOnce = commitsOnce(rows);
        if (commitsOnce && pending.canStage()) {
            WritePlan plan = pending.plan(request);
            if (pending.replaces()
                    && !OwnReads.of(rows.getTransformation(), plan.location())
                            .targets()
                            .isEmpty()) {
                throw new ValidationException(
                        "Cannot replace table %s by a query that reads it: rows that others write meanwhile would be lost. Use INSERT OVERWRITE, or create a table of another name."
                                .formatted(plan.table()));
            }
            return LakeTableSink.write(table, rows, plan);
        }
        if (pending.replaces()) {
            throw new ValidationException(
                    "Cannot replace table %s by a stream that is unbounded, has checkpoints or updates its rows: a replacement is one commit. Use batch mode, or DROP TABLE and then CREATE TABLE AS."
                            .formatted(table.declared().name()));
        }
        PendingTable.Created created = pending.create();
        try {
            WritePlan plan = WritePlan.of(created.location(), request);
            DataStreamSink<?> sink = commitsOnce
                    ? LakeTableSink.write(table, rows, plan)
                    : streamSink.apply(plan).consumeDataStream(context, rows);
            UndoOnFailure.watchNextJob(rows.getExecutionEnvironment(), created.undo());
            return sink;
        } catch (RuntimeException e) {
            created.undo().run();
            throw e;
        }
    }

    private boolean commitsOnce(DataStream<RowData> rows) {
        return input == Input.BATCH
                || (input == Input.INSERT_STREAM
                        && !rows.getExecutionEnvironment().getCheckpointConfig().isCheckpointingEnabled()
                        && rows.getTransformation().getTransitivePredecessors().stream()
                                .noneMatch(StreamSink::isUnbounded));
    }
}
