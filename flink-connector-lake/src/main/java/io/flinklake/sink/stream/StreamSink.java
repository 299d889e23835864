package io.flinklake.sink.stream;

import io.flinklake.index.IndexDefinition;
import io.flinklake.sink.KeyHash;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.sink.SortSteps;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;
import org.apache.flink.streaming.runtime.partitioner.GlobalPartitioner;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The streaming sink. Its topology does not depend on parallelism, so that savepoints can be rescaled.
 *
 * <pre>[shuffle by key, or else by partition] -> writers -> one committer</pre>
 */
public final class StreamSink implements DataStreamSinkProvider {
    /** The name of the committer's state. */
    public static final String PENDING_COMMITS = "pending-commits";

    /**
     * The name of an empty state that the committer has had since release 0.2.0. The planner recognizes a savepoint of
     * release 0.1.0 by its absence.
     */
    public static final String RELEASE_MARK = "since-0.2.0";

    private final WritePlan plan;
    private final @Nullable LateTable lateTable;
    private final KeyLookupOptions lookups;
    private final TableMaintenance.Spec maintenance;
    private final Optional<Integer> writers;

    public StreamSink(
            WritePlan plan,
            @Nullable LateTable lateTable,
            Optional<Integer> writers,
            KeyLookupOptions lookups,
            TableMaintenance.Spec maintenance) {
        this.maintenance = maintenance;
        this.lookups = lookups;
        this.plan = plan;
        this.lateTable = lateTable;
        this.writers = writers;
    }

    @Override
    public DataStreamSink<?> consumeDataStream(ProviderContext context, DataStream<RowData> planned) {
        DataStream<RowData> input = plan.merges() ? Materializers.bypass(planned) : planned;
        Materializers.adjustBefore(input.getTransformation());
        StreamExecutionEnvironment environment = input.getExecutionEnvironment();
        boolean isUnbounded =
                input.getTransformation().getTransitivePredecessors().stream().anyMatch(StreamSink::isUnbounded);
        if (!isUnbounded
                && plan.partitions().replacement() instanceof OverwriteScope.WrittenPartitions
                && plan.layout().spec().isPartitioned()) {
            throw new ValidationException(
                    "Cannot run INSERT OVERWRITE of a bounded query on table %s in streaming mode: it would replace all partitions, and not only those that it writes. Use batch mode: SET 'execution.runtime-mode' = 'batch'."
                            .formatted(plan.table()));
        }
        if (isUnbounded && !environment.getCheckpointConfig().isCheckpointingEnabled()) {
            throw new ValidationException(
                    "Cannot write an unbounded stream to table %s with checkpointing off: it would never commit. Set 'execution.checkpointing.interval'."
                            .formatted(plan.table()));
        }
        SortSteps sorts = SortSteps.of(plan);
        // Managed memory would be taken from the state backend, so a writer that neither sorts nor builds indexes asks
        // for none.
        boolean managed = sorts.count() > 0
                || !IndexDefinition.allIn(plan.layout().properties()).isEmpty();
        RowType rowType = ((InternalTypeInfo<RowData>) input.getType()).toRowType();
        UUID sinkId = UUID.randomUUID();
        Transformation<byte[]> write = shuffle(input, sorts)
                .transform(
                        "Write " + plan.table(),
                        PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                        new StreamWriteOperator(
                                plan, lateTable, sorts, rowType, managed, lookups, sinkId, maintenance.compacts()))
                .getTransformation();
        write.setParallelism(writers.orElse(input.getParallelism()), writers.isPresent());
        context.generateUid("lake-write").ifPresent(write::setUid);
        if (managed) {
            SortSpace.reserveForStreaming(write);
        }

        // An unaligned barrier could overtake a writer's files, and the checkpoint would then commit only a part of its
        // rows.
        GlobalPartitioner<byte[]> toOne = new GlobalPartitioner<>();
        toOne.disableUnalignedCheckpoints();
        SingleOutputStreamOperator<Void> commit = new DataStream<>(
                        environment, new PartitionTransformation<>(write, toOne))
                .transform(
                        "Commit " + plan.table(),
                        BasicTypeInfo.VOID_TYPE_INFO,
                        new StreamCommitOperator(plan, lateTable, lookups, maintenance, sinkId))
                .forceNonParallel();
        context.generateUid("lake-commit").ifPresent(commit::uid);
        DataStreamSink<Void> end =
                commit.sinkTo(new DiscardingSink<>()).name("End").setParallelism(1);
        context.generateUid("lake-end").ifPresent(end::uid);
        return end;
    }

    private DataStream<RowData> shuffle(DataStream<RowData> rows, SortSteps sorts) {
        RowSorter.Spec byKey = sorts.byKey();
        if (byKey == null && !plan.needsShuffle()) {
            return rows;
        }
        KeyHash hash = new KeyHash(byKey != null ? byKey.key() : plan.layout()::newPartitionKey);
        // Use keyBy, because Flink refuses unaligned checkpoints with a custom partitioner. Wrap the result in a plain
        // DataStream, so that the writers get no keyed state backend.
        return new DataStream<>(
                rows.getExecutionEnvironment(),
                rows.keyBy(hash, BasicTypeInfo.INT_TYPE_INFO).getTransformation());
    }

    /**
     * Whether a transformation is an unbounded source. Sources that read an input format, such as that of a VALUES
     * clause, count as bounded although Flink reports them as unbounded.
     */
    public static boolean isUnbounded(Transformation<?> step) {
        boolean readsInputFormat = step instanceof LegacySourceTransformation<?> legacy
                && legacy.getOperatorFactory() instanceof InputFormatOperatorFactory;
        return !readsInputFormat
                && step instanceof WithBoundedness source
                && source.getBoundedness() != Boundedness.BOUNDED;
    }
}
