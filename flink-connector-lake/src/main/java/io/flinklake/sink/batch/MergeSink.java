package io.flinklake.sink.batch;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.merge.TableMerger;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.sink.SortSteps;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.Optional;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

/**
 * The batch sink of a table with a merge engine.
 *
 * <pre>shuffle by key -> writers -> one committer</pre>
 */
public final class MergeSink {
    private MergeSink() {}

    /** Adds the sink to a stream. {@code writers} is the number of them that the table's options ask for. */
    public static DataStreamSink<?> addTo(
            DataStream<RowData> rows, WritePlan plan, KeyLookupOptions lookups, Optional<Integer> writers) {
        RowType rowType = ((InternalTypeInfo<RowData>) rows.getType()).toRowType();
        DataStream<byte[]> merged = SinkSteps.shuffle(
                        rows, requireNonNull(SortSteps.of(plan).byKey()).key())
                .transform(
                        "Merge " + plan.table(),
                        PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                        new MergeOperator(plan, rowType, lookups.cacheBytes()));
        merged.getTransformation().setParallelism(writers.orElse(rows.getParallelism()), writers.isPresent());
        SortSpace.reserveFor(merged.getTransformation());
        return merged.global()
                .transform(
                        "Commit " + plan.table(), BasicTypeInfo.VOID_TYPE_INFO, new MergeCommitOperator(plan, lookups))
                .forceNonParallel()
                .sinkTo(new End())
                .name("End")
                .setParallelism(1);
    }

    static TableMerger.Into into(WritePlan plan) {
        return plan.partitions().replacement() instanceof OverwriteScope.Nothing
                ? TableMerger.Into.STORED_ROWS
                : TableMerger.Into.EMPTY_TABLE;
    }

    /** Unlike Flink's {@link DiscardingSink}, it does not let speculative execution run a second committer. */
    private static final class End implements Sink<Void> {
        private static final long serialVersionUID = 1L;

        @Override
        public SinkWriter<Void> createWriter(WriterInitContext context) throws IOException {
            return new DiscardingSink<Void>().createWriter(context);
        }
    }
}
