package io.flinklake.source.folder;

import static java.util.Objects.requireNonNull;

import io.flinklake.read.LakeSplit;
import io.flinklake.source.stream.WatermarkProbe;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.SourceReaderBase;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Adds watermarks to the reader of a bounded scan. It reports its own, and emits those that the enumerator announces. */
final class FolderReader implements SourceReader<RowData, LakeSplit> {
    private final SourceReader<RowData, LakeSplit> files;
    private final SourceReaderContext context;
    private final WatermarkProbe probe;
    private final Observer observer = new Observer();
    private CompletableFuture<Void> available = new CompletableFuture<>();
    private @Nullable CompletableFuture<Void> awaited;
    private long reported = Long.MIN_VALUE;
    private long announced = Long.MIN_VALUE;
    private long emitted = Long.MIN_VALUE;

    FolderReader(
            SourceReader<RowData, LakeSplit> files,
            SourceReaderContext context,
            WatermarkStrategy<RowData> watermarks) {
        this.files = files;
        this.context = context;
        this.probe = new WatermarkProbe(watermarks, context.metricGroup());
    }

    @Override
    public void start() {
        files.start();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws Exception {
        if (hasWatermarkToEmit()) {
            emitted = announced;
            output.emitWatermark(new Watermark(emitted));
        }
        observer.output = output;
        InputStatus status = files.pollNext(observer);
        if (status == InputStatus.NOTHING_AVAILABLE && probe.greatest() > reported) {
            reported = probe.greatest();
            context.sendSourceEventToCoordinator(new FolderEnumerator.WatermarkEvent(reported));
        }
        return status;
    }

    @Override
    @SuppressWarnings({"FutureReturnValueIgnored", "ReferenceEquality"}) // The callback cannot fail.
    public CompletableFuture<Void> isAvailable() {
        CompletableFuture<Void> rows = files.isAvailable();
        if (hasWatermarkToEmit()) {
            return CompletableFuture.completedFuture(null);
        } else if (rows != awaited || available.isDone()) {
            CompletableFuture<Void> next = new CompletableFuture<>();
            rows.whenComplete((nothing, failure) -> next.complete(null));
            awaited = rows;
            available = next;
        }
        return available;
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        announced = Math.max(announced, ((FolderEnumerator.WatermarkEvent) event).timestamp());
        available.complete(null);
    }

    @Override
    public List<LakeSplit> snapshotState(long checkpointId) {
        return files.snapshotState(checkpointId);
    }

    @Override
    public void addSplits(List<LakeSplit> splits) {
        files.addSplits(splits);
    }

    @Override
    public void notifyNoMoreSplits() {
        files.notifyNoMoreSplits();
    }

    @Override
    public void close() throws Exception {
        files.close();
    }

    /** After a restore, a reader can be given splits that the enumerator does not know to be unread. */
    private boolean hasWatermarkToEmit() {
        return announced > emitted && ((SourceReaderBase<?, ?, ?, ?>) files).getNumberOfCurrentlyAssignedSplits() == 0;
    }

    /** Shows each row to the probe, and passes it on. The reader of files emits nothing but rows. */
    private final class Observer implements ReaderOutput<RowData> {
        private @Nullable ReaderOutput<RowData> output;

        @Override
        public void collect(RowData row) {
            probe.observe(row);
            requireNonNull(output).collect(row);
        }

        @Override
        public void collect(RowData row, long timestamp) {
            collect(row);
        }

        @Override
        public SourceOutput<RowData> createOutputForSplit(String splitId) {
            return this;
        }

        @Override
        public void releaseOutputForSplit(String splitId) {}

        @Override
        public void emitWatermark(Watermark watermark) {}

        @Override
        public void markIdle() {}

        @Override
        public void markActive() {}
    }
}
