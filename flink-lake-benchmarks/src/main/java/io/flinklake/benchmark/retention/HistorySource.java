package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.SplitlessSource;
import java.io.Reader;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;

/**
 * Emits the {@link History} up to the allowed step. It never ends, because the end of input would drop all state. It
 * cannot be restored from a checkpoint.
 */
final class HistorySource extends SplitlessSource<RowData> {
    private static final long serialVersionUID = 1L;

    @Override
    public SourceReader<RowData, SourceSplit> createReader(SourceReaderContext context) {
        return new HistoryReader();
    }

    private static final class HistoryReader extends Reader<RowData> {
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
    }
}
