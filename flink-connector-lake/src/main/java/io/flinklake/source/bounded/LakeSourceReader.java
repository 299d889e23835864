package io.flinklake.source.bounded;

import io.flinklake.exec.Aggregator;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.source.ScanMetrics;
import io.flinklake.spill.SpillFile;
import io.flinklake.vector.VectorRow;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.Preconditions;

/**
 * Emits decoded batches row by row. A checkpoint always falls between two batches, and records the position of the next
 * one.
 */
final class LakeSourceReader
        extends SingleThreadMultiplexSourceReaderBase<ScanBatch, RowData, LakeSplit, LakeSourceReader.Progress> {

    static final class Progress {
        private LakeSplit split;

        private Progress(LakeSplit split) {
            this.split = split;
        }
    }

    private final ScanPlan plan;
    private final ReaderState state;

    LakeSourceReader(SourceReaderContext context, ScanTarget target, ScanPlan plan, ReaderState state) {
        super(
                () -> new LakeSplitReader(target, plan, state),
                emitter(context.metricGroup().getIOMetricGroup().getNumRecordsInCounter()),
                context.getConfiguration(),
                context);
        this.plan = plan;
        this.state = state;
        SpillFile.useFoldersOf(context.getConfiguration());
        ScanMetrics.register(context.metricGroup(), state.counts, ScanCounts.Kind.values());
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof RuntimeFilterEvent narrowing) {
            state.filter = plan.withFilter(narrowing.filter()).filter();
        }
    }

    private static RecordEmitter<ScanBatch, RowData, Progress> emitter(Counter recordsIn) {
        return (rows, output, progress) -> {
            VectorRow row = new VectorRow(rows.columns());
            for (int i = 0, size = rows.size(); i < size; i++) {
                output.collect(row.at(i));
            }
            progress.split = rows.rest();
            // Flink has counted the batch as one record.
            recordsIn.inc(rows.size() - 1L);
        };
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws Exception {
        InputStatus status = super.pollNext(output);
        Aggregator aggregator = state.aggregator;
        if (status == InputStatus.END_OF_INPUT && aggregator != null) {
            int groups = aggregator.groupCount();
            VectorRow row = new VectorRow(aggregator.drain());
            for (int i = 0; i < groups; i++) {
                output.collect(row.at(i));
            }
            context.metricGroup().getIOMetricGroup().getNumRecordsInCounter().inc(groups);
        }
        return status;
    }

    @Override
    public List<LakeSplit> snapshotState(long checkpointId) {
        Preconditions.checkState(
                state.aggregator == null, "Cannot checkpoint a scan that aggregates. Run the query in batch mode");
        return super.snapshotState(checkpointId);
    }

    @Override
    public void start() {
        askIfIdle();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(super::close, state.deleteKeys);
    }

    @Override
    protected void onSplitFinished(Map<String, Progress> finished) {
        askIfIdle();
    }

    @Override
    protected Progress initializedState(LakeSplit split) {
        return new Progress(split);
    }

    @Override
    protected LakeSplit toSplitType(String splitId, Progress progress) {
        return progress.split;
    }

    private void askIfIdle() {
        if (getNumberOfCurrentlyAssignedSplits() == 0) {
            context.sendSplitRequest();
        }
    }
}
