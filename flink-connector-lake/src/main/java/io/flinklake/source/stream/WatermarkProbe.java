package io.flinklake.source.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.VectorRow;
import java.util.List;
import org.apache.flink.api.common.eventtime.NoWatermarksGenerator;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.clock.RelativeClock;
import org.apache.flink.util.clock.SystemClock;
import org.jspecify.annotations.Nullable;

/**
 * Runs the query's watermark generator over a reader's rows, and records the greatest watermark instead of emitting it.
 */
public final class WatermarkProbe implements WatermarkOutput {
    private final WatermarkGenerator<RowData> generator;

    private long greatest = Long.MIN_VALUE;
    private boolean idle;

    public WatermarkProbe(@Nullable WatermarkStrategy<RowData> strategy, MetricGroup metrics) {

        this.generator = strategy == null
                ? new NoWatermarksGenerator<>()
                : strategy.createWatermarkGenerator(new WatermarkGeneratorSupplier.Context() {
                    @Override
                    public MetricGroup getMetricGroup() {
                        return metrics;
                    }

                    @Override
                    public RelativeClock getInputActivityClock() {
                        return SystemClock.getInstance();
                    }
                });
    }

    /**
     * Feeds a row to the generator and polls it at once. Flink's generator remembers only the last row, and files are
     * not in time order, so periodic polling would miss the maximum.
     */
    public void observe(RowData row) {
        idle = false;
        generator.onEvent(row, TimestampAssigner.NO_TIMESTAMP, this);
        generator.onPeriodicEmit(this);
    }

    /** Feeds the generator a synthetic row with only the time column set, which is all that the generator reads. */
    void observeTime(SortableValue time, StreamSpec spec) {
        ColumnRef column = requireNonNull(spec.eventTime().timeColumn());
        RowData value = new VectorRow(List.of(LeafVector.constant(column.type(), time, 1))).at(0);
        GenericRowData row = new GenericRowData(spec.scan().producedTypes().size());
        row.setField(
                spec.scan().columns().indexOf(column),
                RowData.createFieldGetter(column.type(), 0).getFieldOrNull(value));
        observe(row);
    }

    void raiseTo(long watermark) {
        greatest = Math.max(greatest, watermark);
    }

    public long greatest() {
        return greatest;
    }

    boolean isIdle() {
        generator.onPeriodicEmit(this);
        return idle;
    }

    @Override
    public void emitWatermark(org.apache.flink.api.common.eventtime.Watermark watermark) {
        raiseTo(watermark.getTimestamp());
    }

    @Override
    public void markIdle() {
        idle = true;
    }

    @Override
    public void markActive() {
        idle = false;
    }
}
