package io.flinklake.retention;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * One retained row. It is immutable, so copies of a group can share their entries.
 *
 * @param time the watermark at which the row freezes
 * @param matches in a join, how many rows of the other side match it
 * @param result in a window, the function results that were emitted with the row
 * @param accumulator in a window, the running aggregates after the row; see {@link FrameAggregates}
 */
record Entry(
        BinaryRowData row,
        long time,
        int matches,
        @Nullable BinaryRowData result,
        @Nullable BinaryRowData accumulator) {
    private static final int HEAP_BYTES_PER_ROW = 160;

    /** Copies the row, and resets its row kind to INSERT so that a retraction compares equal to it. */
    static Entry of(RowData row, RowDataSerializer serializer, long time) {
        BinaryRowData copy = serializer.toBinaryRow(row).copy();
        copy.setRowKind(RowKind.INSERT);
        return new Entry(copy, time, 0, null, null);
    }

    Entry withMatches(int count) {
        return new Entry(row, time, count, result, accumulator);
    }

    long heapBytes() {
        return heapBytes(row) + heapBytes(result) + heapBytes(accumulator);
    }

    private static long heapBytes(@Nullable BinaryRowData row) {
        return row == null ? 0 : HEAP_BYTES_PER_ROW + row.getSizeInBytes();
    }
}
