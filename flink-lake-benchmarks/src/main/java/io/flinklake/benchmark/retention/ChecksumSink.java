package io.flinklake.benchmark.retention;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.types.RowKind;

/**
 * Checksums rows of bigints and timestamps. It reports at each watermark, since the output of all earlier input has
 * arrived by then.
 */
record ChecksumSink(RowType type) implements Sink<RowData> {
    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) {
        return new Writer(type);
    }

    private static final class Writer implements SinkWriter<RowData> {
        private final HistoryProgress progress = HistoryProgress.current();
        private final long start = System.nanoTime();
        private final boolean[] isTime;
        private final long[] values;
        private Checksum checksum = Checksum.EMPTY;

        Writer(RowType type) {
            isTime = new boolean[type.getFieldCount()];
            values = new long[type.getFieldCount()];
            for (int i = 0; i < isTime.length; i++) {
                isTime[i] = type.getTypeAt(i) instanceof TimestampType;
            }
        }

        @Override
        public void write(RowData row, Context context) {
            for (int i = 0; i < values.length; i++) {
                if (row.isNullAt(i)) {
                    values[i] = Checksum.NULL;
                } else {
                    values[i] = isTime[i] ? row.getTimestamp(i, 3).getMillisecond() : row.getLong(i);
                }
            }
            boolean adds = row.getRowKind() == RowKind.INSERT || row.getRowKind() == RowKind.UPDATE_AFTER;
            checksum = checksum.plus(adds ? 1 : -1, values);
        }

        @Override
        public void writeWatermark(Watermark watermark) {
            progress.reach(new HistoryProgress.Mark(watermark.getTimestamp(), System.nanoTime() - start, checksum));
        }

        @Override
        public void flush(boolean endOfInput) {}

        @Override
        public void close() {}
    }
}
