package io.flinklake.source.stream;

import io.flinklake.source.changelog.ChangeMessage;
import io.flinklake.source.changelog.ReleaseOperator;
import io.flinklake.source.changelog.RouteOperator;
import io.flinklake.source.delivery.AcknowledgedSource;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Builds the operators of a streaming scan. The topology does not depend on parallelism, so that savepoints can be
 * rescaled.
 *
 * <pre>
 * append-only:  readers
 * updating:     readers -> route -> shuffle by key -> release
 * </pre>
 */
public final class StreamScan implements DataStreamScanProvider {
    private final StreamSpec spec;
    private final Optional<Integer> readers;

    public StreamScan(StreamSpec spec, Optional<Integer> readers) {
        this.spec = spec;
        this.readers = readers;
    }

    @Override
    public boolean isBounded() {
        return false;
    }

    /**
     * Reports no parallelism for an updating table. If it did, Flink would shuffle the changes once more, and would
     * refuse a table without a primary key.
     */
    @Override
    public Optional<Integer> getParallelism() {
        return spec.appendOnly() ? readers : Optional.empty();
    }

    @Override
    public DataStream<RowData> produceDataStream(ProviderContext context, StreamExecutionEnvironment environment) {
        StreamSpec scan = spec;
        boolean checkpointed = environment.getCheckpointConfig().isCheckpointingEnabled();
        InternalTypeInfo<RowData> rowType =
                InternalTypeInfo.ofFields(scan.scan().producedTypes().toArray(LogicalType[]::new));
        String name = "lake " + scan.target().table().name();
        if (scan.appendOnly()) {
            return identify(
                    environment.fromSource(
                            new AcknowledgedSource<>(
                                    new StreamSource<>(scan, checkpointed, any -> new ChangeEmitter.Inserts())),
                            WatermarkStrategy.noWatermarks(),
                            name,
                            rowType),
                    "lake-readers",
                    context);
        }
        if (checkpointed
                && environment.getCheckpointConfig().getCheckpointingConsistencyMode()
                        == org.apache.flink.core.execution.CheckpointingMode.AT_LEAST_ONCE) {
            throw new ValidationException(
                    "Cannot stream the changes of %s with at-least-once checkpoints: a repeated removal would delete a live row. Set 'execution.checkpointing.mode' to EXACTLY_ONCE."
                            .formatted(scan.target().location()));
        }
        TypeInformation<byte[]> messages = RouteOperator.TIMES.getTypeInfo();
        SingleOutputStreamOperator<byte[]> read = identify(
                environment.fromSource(
                        new AcknowledgedSource<>(new StreamSource<>(
                                scan, checkpointed, reader -> new MessageEmitter(scan, reader.getIndexOfSubtask()))),
                        WatermarkStrategy.noWatermarks(),
                        name,
                        messages),
                "lake-readers",
                context);
        SingleOutputStreamOperator<byte[]> routed =
                identify(read.transform("Route", messages, new RouteOperator()), "lake-route", context);
        readers.ifPresent(read::setParallelism);
        readers.ifPresent(routed::setParallelism);

        KeyedStream<byte[], Integer> keyed = routed.keyBy(ChangeMessage::hash, Types.INT);
        TwoInputTransformation<byte[], byte[], RowData> release = new TwoInputTransformation<>(
                keyed.getTransformation(),
                routed.getSideOutput(RouteOperator.TIMES).broadcast().getTransformation(),
                "Release",
                new ReleaseOperator(scan.scan().columns(), scan.key()),
                rowType,
                environment.getParallelism(),
                false);
        release.setStateKeySelectors(keyed.getKeySelector(), null);
        release.setStateKeyType(Types.INT);
        context.generateUid("lake-release").ifPresent(release::setUid);
        return new DataStream<>(environment, release);
    }

    private static <T> SingleOutputStreamOperator<T> identify(
            SingleOutputStreamOperator<T> operator, String name, ProviderContext context) {
        context.generateUid(name).ifPresent(operator::uid);
        return operator;
    }
}
