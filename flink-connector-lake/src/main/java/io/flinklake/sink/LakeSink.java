package io.flinklake.sink;

import io.flinklake.store.write.WritePlan;
import java.util.UUID;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * The batch sink. The steps in brackets are there only when the table needs them.
 *
 * <pre>
 * [shuffle by partition] -> [sort] -> writers -> one committer
 * </pre>
 */
public final class LakeSink
        implements Sink<RowData>,
                SupportsPreWriteTopology<RowData>,
                SupportsPreCommitTopology<WriteResult, WriteResult>,
                SupportsCommitter<WriteResult> {
    private static final long serialVersionUID = 1L;
    /** The share of a slot's managed memory that Flink's own sort asks for by default. */
    private static final int SORT_MEMORY_WEIGHT = 128;

    private final WritePlan plan;
    private final RowType rowType;
    private final UUID planId = UUID.randomUUID();

    public LakeSink(WritePlan plan, RowType rowType) {
        this.plan = plan;
        this.rowType = rowType;
    }

    @Override
    public DataStream<RowData> addPreWriteTopology(DataStream<RowData> input) {
        DataStream<RowData> rows = input;
        if (plan.needsShuffle()) {
            rows = rows.partitionCustom(
                    (Integer hash, int writers) -> hash % writers, new PartitionHash(plan.layout()));
        }
        if (plan.needsSort()) {
            rows = rows.transform("Sort", input.getType(), new SortOperator(plan.layout(), rowType));
            rows.getTransformation()
                    .declareManagedMemoryUseCaseAtOperatorScope(ManagedMemoryUseCase.OPERATOR, SORT_MEMORY_WEIGHT);
        }
        return rows;
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) {
        return new LakeSinkWriter(plan.newWriter(), context.metricGroup());
    }

    /** Flink runs as many committers as writers. All but the first get nothing, and are never called. */
    @Override
    public DataStream<CommittableMessage<WriteResult>> addPreCommitTopology(
            DataStream<CommittableMessage<WriteResult>> results) {
        return results.global();
    }

    @Override
    public Committer<WriteResult> createCommitter(CommitterInitContext context) {
        // Both survive a restart. A compiled plan can run as several jobs, and a job id can be fixed and used again.
        String statementId = context.getJobInfo().getJobId() + "-" + planId;
        return new LakeCommitter(plan, statementId, context.getTaskInfo().getAttemptNumber());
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
