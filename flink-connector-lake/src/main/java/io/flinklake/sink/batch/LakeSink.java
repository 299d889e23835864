package io.flinklake.sink.batch;

import io.flinklake.index.IndexDefinition;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.sink.rowlevel.ChangeRows;
import io.flinklake.write.plan.ChangePlan;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.SortSpace;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;

/**
 * The batch sink. The steps in brackets are there only when the statement or the table needs them.
 *
 * <pre>
 * [apply changes] -> [shuffle and sort by key] -> [shuffle by partition] -> [sort]
 *     -> writers -> [index] -> one committer
 * </pre>
 */
public final class LakeSink
        implements Sink<RowData>,
                SupportsPreWriteTopology<RowData>,
                SupportsPreCommitTopology<WriteResult, WriteResult>,
                SupportsCommitter<WriteResult> {
    private static final long serialVersionUID = 1L;
    private final WritePlan plan;
    private final KeyLookupOptions lookups;
    private final UUID planId = UUID.randomUUID();

    /** Transient, because only the client builds the job's topology. */
    private final transient UnaryOperator<DataStream<RowData>> toNewRows;

    /** The sink of an INSERT. */
    public LakeSink(WritePlan plan, KeyLookupOptions lookups) {
        this.lookups = lookups;
        this.plan = plan;
        this.toNewRows = UnaryOperator.identity();
    }

    /** The sink of a DELETE, UPDATE or MERGE. */
    public LakeSink(ChangePlan plan, ChangeRows input, KeyLookupOptions lookups) {
        this.lookups = lookups;
        this.plan = plan.write();
        this.toNewRows = changes -> SinkSteps.applyChanges(changes, plan, input);
    }

    @Override
    public DataStream<RowData> addPreWriteTopology(DataStream<RowData> input) {
        return SinkSteps.arrange(toNewRows.apply(input), plan);
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) {
        return new LakeSinkWriter(plan, lookups, context.metricGroup());
    }

    /**
     * Sends all results to the first committer, after indexing their files if the table has indexes. Flink runs as many
     * committers as writers, but the others receive nothing and are never called.
     */
    @Override
    public DataStream<CommittableMessage<WriteResult>> addPreCommitTopology(
            DataStream<CommittableMessage<WriteResult>> results) {
        if (IndexDefinition.allIn(plan.layout().properties()).isEmpty()) {
            return results.global();
        }
        DataStream<CommittableMessage<WriteResult>> indexed =
                results.transform("Index", results.getType(), new IndexOperator(plan.location()));
        SortSpace.reserveFor(indexed.getTransformation());
        return indexed.global();
    }

    @Override
    public Committer<WriteResult> createCommitter(CommitterInitContext context) {
        // Both ids survive a restart, but neither is unique alone: a compiled plan can run as several jobs, and a fixed
        // job id can be reused.
        String statementId = context.getJobInfo().getJobId() + "-" + planId;
        return new LakeCommitter(plan, statementId, context.getTaskInfo().getAttemptNumber(), lookups.cacheBytes());
    }

    @Override
    public SimpleVersionedSerializer<WriteResult> getWriteResultSerializer() {
        return new WriteResultSerializer();
    }

    @Override
    public SimpleVersionedSerializer<WriteResult> getCommittableSerializer() {
        return new WriteResultSerializer();
    }
}
