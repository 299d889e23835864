package io.flinklake.benchmark.retention;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Emits the {@link History} up to the allowed step. It never ends, because the end of input would drop all state. It
 * cannot be restored from a checkpoint.
 */
final class HistorySource implements Source<RowData, SourceSplit, Boolean> {
    private static final long serialVersionUID = 1L;

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<RowData, SourceSplit> createReader(SourceReaderContext context) {
        return new Reader();
    }

    @Override
    public SplitEnumerator<SourceSplit, Boolean> createEnumerator(SplitEnumeratorContext<SourceSplit> context) {
        return new NoSplits();
    }

    @Override
    public SplitEnumerator<SourceSplit, Boolean> restoreEnumerator(
            SplitEnumeratorContext<SourceSplit> context, Boolean state) {
        throw new UnsupportedOperationException("Cannot restore a history");
    }

    @Override
    public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
        return new NoState<>();
    }

    @Override
    public SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
        return new NoState<>();
    }

    private static final class Reader implements SourceReader<RowData, SourceSplit> {
        private final HistoryProgress progress = HistoryProgress.current();
        private long steps;

        @Override
        public InputStatus pollNext(ReaderOutput<RowData> output) {
            if (steps == progress.allowance().steps()) {
                return InputStatus.NOTHING_AVAILABLE;
            }
            History.emit(steps++, output::collect);
            if (steps % History.STEPS_PER_WATERMARK == 0) {
                output.emitWatermark(new Watermark(History.waterlineAfter(steps)));
            }
            return InputStatus.MORE_AVAILABLE;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            HistoryProgress.Allowance allowance = progress.allowance();
            return steps < allowance.steps() ? CompletableFuture.completedFuture(null) : allowance.raised();
        }

        @Override
        public List<SourceSplit> snapshotState(long checkpoint) {
            return List.of();
        }

        @Override
        public void start() {}

        @Override
        public void addSplits(List<SourceSplit> splits) {}

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {}
    }

    private static final class NoSplits implements SplitEnumerator<SourceSplit, Boolean> {
        @Override
        public Boolean snapshotState(long checkpoint) {
            return true;
        }

        @Override
        public void start() {}

        @Override
        public void handleSplitRequest(int subtask, @Nullable String host) {}

        @Override
        public void addSplitsBack(List<SourceSplit> splits, int subtask) {}

        @Override
        public void addReader(int subtask) {}

        @Override
        public void close() {}
    }

    private static final class NoState<T> implements SimpleVersionedSerializer<T> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(T state) {
            return new byte[0];
        }

        @Override
        public T deserialize(int version, byte[] bytes) {
            throw new UnsupportedOperationException("Cannot restore a history");
        }
    }
}
