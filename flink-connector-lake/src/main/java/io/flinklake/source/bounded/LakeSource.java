package io.flinklake.source.bounded;

import io.flinklake.read.FilterHash;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.source.FailingEnumerator;
import io.flinklake.source.LakeSplitSerializer;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** A bounded, parallel scan of one snapshot or of plain Parquet files, split by row group. */
public final class LakeSource implements Source<RowData, LakeSplit, PendingSplits> {
    private static final long serialVersionUID = 1L;

    private final ScanTarget target;
    private final ScanPlan plan;
    private final @Nullable String refusalOfOldState;

    public LakeSource(ScanTarget target, ScanPlan plan) {
        this(target, plan, null);
    }

    private LakeSource(ScanTarget target, ScanPlan plan, @Nullable String refusalOfOldState) {
        this.refusalOfOldState = refusalOfOldState;
        this.target = target;
        this.plan = plan;
    }

    /**
     * Returns a copy that fails with this message if it is restored from state of release 0.1.0. A null message allows
     * that restore.
     */
    public LakeSource refusingOldState(@Nullable String refusal) {
        return new LakeSource(target, plan, refusal);
    }

    public ScanTarget target() {
        return target;
    }

    public ScanPlan plan() {
        return plan;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<RowData, LakeSplit> createReader(SourceReaderContext context) {
        return new LakeSourceReader(context, target, plan, new ReaderState(plan), new RowEmitter(plan, context));
    }

    @Override
    public SplitEnumerator<LakeSplit, PendingSplits> createEnumerator(SplitEnumeratorContext<LakeSplit> context) {
        return new LakeEnumerator(context, target, plan, PendingSplits.UNPLANNED);
    }

    @Override
    public SplitEnumerator<LakeSplit, PendingSplits> restoreEnumerator(
            SplitEnumeratorContext<LakeSplit> context, PendingSplits state) {
        String refusal = refusal(state);
        return refusal == null
                ? new LakeEnumerator(context, target, plan, state)
                : new FailingEnumerator<>(target.location(), refusal);
    }

    @Override
    public SimpleVersionedSerializer<LakeSplit> getSplitSerializer() {
        return new LakeSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<PendingSplits> getEnumeratorCheckpointSerializer() {
        return new PendingSplits.Serializer();
    }

    private @Nullable String refusal(PendingSplits state) {
        if (state.filter() == null) {
            return refusalOfOldState;
        }
        return !state.planned() || state.filter().equals(FilterHash.of(target.table(), plan.filter()))
                ? null
                : "its state was taken with another filter, which has ruled files out. Restore it with the earlier"
                        + " filter, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target.";
    }
}
