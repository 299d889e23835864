package io.flinklake.source.bounded;

import io.flinklake.read.Reduction;
import io.flinklake.read.ScanPlan;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;

/** A batch scan whose stages need a single reader, or managed memory. */
public final class StagedScan implements DataStreamScanProvider {
    private final LakeSource source;
    private final Reduction.Stages stages;
    private final Optional<Integer> readers;

    private StagedScan(LakeSource source, Reduction.Stages stages, Optional<Integer> readers) {
        this.source = source;
        this.stages = stages;
        this.readers = readers;
    }

    /** The provider of any batch scan. */
    public static ScanTableSource.ScanRuntimeProvider of(LakeSource source, Optional<Integer> readers) {
        return isPlain(source.plan())
                ? SourceProvider.of(source, readers.orElse(null))
                : new StagedScan(source, (Reduction.Stages) source.plan().reduction(), readers);
    }

    /** Whether a scan is just a source. Flink can chain such a scan into a join, and give it a runtime filter. */
    public static boolean isPlain(ScanPlan plan) {
        return !(plan.reduction() instanceof Reduction.Stages stages
                && (stages.needsAllRows() || stages.mayHoldManyGroups()));
    }

    @Override
    public boolean isBounded() {
        return true;
    }

    @Override
    public Optional<Integer> getParallelism() {
        return stages.needsAllRows() ? Optional.empty() : readers;
    }

    @Override
    public DataStream<RowData> produceDataStream(ProviderContext context, StreamExecutionEnvironment environment) {
        InternalTypeInfo<RowData> type =
                InternalTypeInfo.ofFields(stages.types().toArray(LogicalType[]::new));
        SingleOutputStreamOperator<RowData> rows = environment.fromSource(
                source,
                WatermarkStrategy.noWatermarks(),
                "lake " + source.target().table().name(),
                type);
        if (stages.needsAllRows()) {
            rows.forceNonParallel();
        } else {
            readers.ifPresent(rows::setParallelism);
        }
        if (!stages.mayHoldManyGroups()) {
            return rows;
        }
        SingleOutputStreamOperator<RowData> lender = rows.transform("lake memory", type, new ManagedMemoryLender());
        lender.getTransformation()
                .setParallelism(rows.getParallelism(), rows.getTransformation().isParallelismConfigured());
        lender.getTransformation()
                .declareManagedMemoryUseCaseAtOperatorScope(ManagedMemoryUseCase.OPERATOR, ManagedMemoryLender.WEIGHT);
        return lender;
    }
}
