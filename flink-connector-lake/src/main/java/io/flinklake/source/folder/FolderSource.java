package io.flinklake.source.folder;

import io.flinklake.read.FilterHash;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.FolderScan;
import io.flinklake.source.FailingEnumerator;
import io.flinklake.source.LakeSplitSerializer;
import io.flinklake.source.bounded.LakeSource;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** An unbounded scan of plain Parquet files, which reads each file once when it is complete. */
public final class FolderSource implements Source<RowData, LakeSplit, FolderState> {
    private static final long serialVersionUID = 1L;

    private final FolderScan scan;
    private final ScanPlan plan;
    private final @Nullable WatermarkStrategy<RowData> watermarks;
    private final Duration interval;
    private final Duration patience;

    /**
     * Creates the source.
     *
     * @param interval how often the folder is listed
     * @param patience how long an unfinished file may keep its length
     */
    public FolderSource(
            FolderScan scan,
            ScanPlan plan,
            @Nullable WatermarkStrategy<RowData> watermarks,
            Duration interval,
            Duration patience) {
        this.scan = scan;
        this.plan = plan;
        this.watermarks = watermarks;
        this.interval = interval;
        this.patience = patience;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<RowData, LakeSplit> createReader(SourceReaderContext context) {
        SourceReader<RowData, LakeSplit> files = new LakeSource(scan, plan).createReader(context);
        return watermarks == null ? files : new FolderReader(files, context, watermarks);
    }

    @Override
    public SplitEnumerator<LakeSplit, FolderState> createEnumerator(SplitEnumeratorContext<LakeSplit> context) {
        return restoreEnumerator(
                context, new FolderState(Map.of(), List.of(), 0, FilterHash.of(scan.table(), plan.filter())));
    }

    @Override
    public SplitEnumerator<LakeSplit, FolderState> restoreEnumerator(
            SplitEnumeratorContext<LakeSplit> context, FolderState state) {
        if (!state.filter().equals(FilterHash.of(scan.table(), plan.filter()))) {
            return new FailingEnumerator<>(
                    scan.location(),
                    "its state was taken with another filter. Restore it with the earlier filter, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target.");
        }
        return new FolderEnumerator(
                context, new FileDiscovery(scan, plan.filter(), patience, state.known()), interval, state);
    }

    @Override
    public SimpleVersionedSerializer<LakeSplit> getSplitSerializer() {
        return new LakeSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<FolderState> getEnumeratorCheckpointSerializer() {
        return new FolderState.Serializer();
    }
}
