package io.flinklake.retention;

import java.util.function.ToLongFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** One retained row. Its content never changes, so copies of a group can share their entries. */
final class Entry {
    private static final int HEAP_BYTES_PER_ROW = 160;

    private final BinaryRowData row;
    private final long time;
    private final int matches;
    private final @Nullable BinaryRowData result;
    private final @Nullable BinaryRowData accumulator;

    /** Caches {@link SortKey#prefix}, so that most comparisons need not fetch the row. 0 if it is not known yet. */
    private long prefix;

    Entry(
            BinaryRowData row,
            long time,
            int matches,
            @Nullable BinaryRowData result,
            @Nullable BinaryRowData accumulator) {
        this.row = row;
        this.time = time;
        this.matches = matches;
        this.result = result;
        this.accumulator = accumulator;
    }

    BinaryRowData row() {
        return row;
    }

    /** The watermark at which the row freezes. */
    long time() {
        return time;
    }

    /** In a join, how many rows of the other side match the row. */
    int matches() {
        return matches;
    }

    /** In a window, the function results that were emitted with the row. */
    @Nullable
    BinaryRowData result() {
        return result;
    }

    /** In a window, the running aggregates after the row; see {@link FrameAggregates}. */
    @Nullable
    BinaryRowData accumulator() {
        return accumulator;
    }

    /** The function must be the same in every call. */
    long prefix(ToLongFunction<RowData> function) {
        if (prefix == 0) {
            prefix = function.applyAsLong(row);
        }
        return prefix;
    }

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
