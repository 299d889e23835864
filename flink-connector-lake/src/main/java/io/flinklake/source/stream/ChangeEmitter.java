package io.flinklake.source.stream;

import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.EventTime;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

/** Converts the rows, step boundaries and event times of one stream reader to its output records. */
interface ChangeEmitter<T> {
    void row(RowData row, long step, ChangeKind effect, SourceOutput<T> output);

    /** Emits a message of {@link NetChanges}. */
    void netChanges(byte[] message, SourceOutput<T> output);

    /** Signals that the reader has emitted all its rows of this step and of all earlier steps. */
    void endOfStep(long step, SourceOutput<T> output);

    void time(EventTime time, SourceOutput<T> output);

    /** The emitter for append-only tables. Rows go straight to the query, since inserts need no ordering. */
    final class Inserts implements ChangeEmitter<RowData> {
        @Override
        public void row(RowData row, long step, ChangeKind effect, SourceOutput<RowData> output) {
            output.collect(row);
        }

        @Override
        public void netChanges(byte[] message, SourceOutput<RowData> output) {
            throw new IllegalStateException("An append-only stream has no changes to compare");
        }

        @Override
        public void endOfStep(long step, SourceOutput<RowData> output) {}

        @Override
        public void time(EventTime time, SourceOutput<RowData> output) {
            if (time.watermark() > Long.MIN_VALUE) {
                output.emitWatermark(new org.apache.flink.api.common.eventtime.Watermark(time.watermark()));
            }
            if (time.idle()) {
                output.markIdle();
            }
        }
    }
}
