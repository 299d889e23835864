package io.flinklake.source.bounded;

import static java.util.Objects.requireNonNull;

import io.flinklake.exec.Demand;
import io.flinklake.exec.Execution;
import io.flinklake.exec.Operator;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.read.Reduction;
import io.flinklake.read.RowTests;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.ScanPlan;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.VectorRow;
import org.apache.flink.api.connector.source.RichSourceReaderContext;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Runs a plan's stages over a reader's batches, on the task's thread, and hands the resulting rows to Flink. */
final class RowEmitter implements AutoCloseable {
    private final ScanPlan plan;
    private final Counter recordsIn;
    private @Nullable SourceOutput<RowData> output;
    private @Nullable Execution execution;
    private Operator first = this::collect;

    RowEmitter(ScanPlan plan, SourceReaderContext context) {
        this.plan = plan;
        this.recordsIn = context.metricGroup().getIOMetricGroup().getNumRecordsInCounter();
    }

    /**
     * Opens the stages, which reads the other sides of their joins. Returns the tests for the fetching thread, or null
     * if it has none to apply.
     */
    @Nullable
    RowTests open(SourceReaderContext context, ScanCounts counts) {
        if (!(plan.reduction() instanceof Reduction.Stages stages)) {
            return null;
        }
        execution = new Execution(
                ((RichSourceReaderContext) context).getRuntimeContext(), ManagedMemoryLender.borrow(), counts);
        Demand demand = Demand.all(first, stages.types().size()).through(stages.stages(), execution);
        first = demand.operator();
        return execution.own(new RowTests(plan, demand, execution.newEvaluator()));
    }

    void emit(ScanBatch batch, SourceOutput<RowData> to) {
        output = to;
        // Flink has counted the batch as one record.
        recordsIn.dec();
        first.push(RowBatch.of(batch.columns(), batch.size()));
    }

    /** Emits the rows that the stages have held back. */
    void finish(SourceOutput<RowData> to) {
        output = to;
        first.finish();
        first = this::collect;
    }

    @Override
    public void close() {
        if (execution != null) {
            execution.close();
        }
    }

    private void collect(RowBatch rows) {
        SourceOutput<RowData> to = requireNonNull(output);
        VectorRow row = new VectorRow(rows.columns());
        for (int i = 0, size = rows.size(); i < size; i++) {
            to.collect(row.at(i));
        }
        recordsIn.inc(rows.size());
    }
}
