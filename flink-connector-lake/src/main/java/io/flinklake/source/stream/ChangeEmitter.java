package io.flinklake.source.stream;

import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.EventTime;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

/** The form in which one reader emits what it finds. */
interface ChangeEmitter<T> {
    void row(RowData row, long step, ChangeKind effect, SourceOutput<T> output);

    /** The reader has emitted its whole share of this step and of all before it. */
    void endOfStep(long step, SourceOutput<T> output);

    void time(EventTime time, SourceOutput<T> output);

    /** Rows go straight to the query, since inserts need no order. */
    final class Inserts implements ChangeEmitter<RowData> {
        @Override
        public void row(RowData row, long step, ChangeKind effect, SourceOutput<RowData> output) {
            output.collect(row);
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
