package io.flinklake.source.bounded;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.Reduction;
import io.flinklake.read.RowTests;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.source.ScanMetrics;
import io.flinklake.spill.SpillFile;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.core.io.InputStatus;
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
    private final RowEmitter emitter;
    private Filter reported = Filter.all();
    private boolean opened;

    LakeSourceReader(
            SourceReaderContext context, ScanTarget target, ScanPlan plan, ReaderState state, RowEmitter emitter) {
        super(
                () -> new LakeSplitReader(target, plan, state),
                (batch, output, progress) -> {
                    emitter.emit(batch, output);
                    progress.split = batch.rest();
                },
                context.getConfiguration(),
                context);
        this.plan = plan;
        this.state = state;
        this.emitter = emitter;
        SpillFile.useFoldersOf(context.getConfiguration());
        ScanMetrics.register(context.metricGroup(), state.counts, ScanCounts.Kind.values());
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof RuntimeFilterEvent narrowing) {
            state.filter = plan.withFilter(narrowing.filter()).filter();
        }
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws Exception {
        if (!opened) {
            opened = true;
            state.tests = emitter.open(context, state.counts);
            askIfIdle();
        }
        InputStatus status = super.pollNext(output);
        if (status == InputStatus.END_OF_INPUT) {
            emitter.finish(output);
        }
        return status;
    }

    @Override
    public List<LakeSplit> snapshotState(long checkpointId) {
        Preconditions.checkState(
                plan.stages().isEmpty(),
                "Cannot checkpoint a scan that aggregates or joins. Run the query in batch mode");
        return super.snapshotState(checkpointId);
    }

    @Override
    public void start() {
        // Stages are opened by the first poll, as a join can take long and needs the following operators to be open.
        opened = !(plan.reduction() instanceof Reduction.Stages);
        if (opened) {
            state.tests = RowTests.of(plan, context);
            askIfIdle();
        }
    }

    @Override
    public void close() throws Exception {
        RowTests tests = state.tests;
        if (tests != null) {
            tests.cancel();
        }
        IOUtils.closeAll(super::close, tests, emitter, state.deleteKeys);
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
            RowTests tests = state.tests;
            Filter filter = tests == null || plan.stages().isEmpty() ? Filter.all() : tests.runtimeFilter();
            if (!filter.equals(reported)) {
                reported = filter;
                RuntimeFilterEvent event = new RuntimeFilterEvent(filter);
                if (event.fitsOneMessage()) {
                    context.sendSourceEventToCoordinator(event);
                }
            }
            context.sendSplitRequest();
        }
    }
}
