package io.flinklake.source.bounded;

import io.flinklake.source.delivery.AcknowledgedSource;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * A bounded scan in streaming mode. It builds the same source as Flink's {@code SourceProvider}, as an
 * {@link AcknowledgedSource}.
 */
public final class CheckpointedScan implements DataStreamScanProvider {
    /** The same uid that Flink uses, so that a compiled plan finds its state under either provider. */
    private static final String UID = "source";

    private final LakeSource source;
    private final Optional<Integer> readers;

    public CheckpointedScan(LakeSource source, Optional<Integer> readers) {
        this.source = source;
        this.readers = readers;
    }

    @Override
    public boolean isBounded() {
        return true;
    }

    @Override
    public Optional<Integer> getParallelism() {
        return readers;
    }

    @Override
    public DataStream<RowData> produceDataStream(ProviderContext context, StreamExecutionEnvironment environment) {
        DataStreamSource<RowData> rows = environment.fromSource(
                new AcknowledgedSource<>(source),
                WatermarkStrategy.noWatermarks(),
                "lake " + source.target().table().name(),
                InternalTypeInfo.ofFields(source.plan().producedTypes().toArray(LogicalType[]::new)));
        context.generateUid(UID).ifPresent(rows::uid);
        return rows;
    }
}
