package io.flinklake.retention;

import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * One retained row. It never changes, so copies of a group can share their entries. The row is held as bare bytes, because
 * a {@link BinaryRowData} is three more objects for the garbage collector to trace.
 *
 * @param time the watermark at which the row freezes
 * @param matches in a join, how many rows of the other side match the row
 * @param result in a window, the function results that were emitted with the row
 * @param accumulator in a window, the running aggregates after the row; see {@link FrameAggregates}
 */
@SuppressWarnings("ArrayRecordComponent") // Entries are compared by the order of their list, never by equals().
record Entry(
        byte[] bytes,
        int arity,
        long time,
        int matches,
        @Nullable BinaryRowData result,
        @Nullable BinaryRowData accumulator) {
    private static final int HEAP_BYTES = 72;
    private static final int HEAP_BYTES_PER_ROW = 136;

    /** Copies the row, and resets its row kind to INSERT so that a retraction compares equal to it. */
    static Entry of(RowData row, RowDataSerializer serializer, long time) {
        BinaryRowData binary = serializer.toBinaryRow(row);
        byte[] bytes =
                BinarySegmentUtils.copyToBytes(binary.getSegments(), binary.getOffset(), binary.getSizeInBytes());
        // A binary row begins with its kind.
        bytes[0] = RowKind.INSERT.toByteValue();
        return new Entry(bytes, binary.getArity(), time, 0, null, null);
    }

    static BinaryRowData row(byte[] bytes, int arity) {
        BinaryRowData row = new BinaryRowData(arity);
        row.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        return row;
    }

    /** Returns a new view of the row, which must not be written to. */
    BinaryRowData row() {
        return row(bytes, arity);
    }

    Entry withMatches(int count) {
        return new Entry(bytes, arity, time, count, result, accumulator);
    }

    Entry withResult(@Nullable BinaryRowData newResult, @Nullable BinaryRowData newAccumulator) {
        return new Entry(bytes, arity, time, matches, newResult, newAccumulator);
    }

    long heapBytes() {
        return HEAP_BYTES + bytes.length + heapBytes(result) + heapBytes(accumulator);
    }

    private static long heapBytes(@Nullable BinaryRowData row) {
        return row == null ? 0 : HEAP_BYTES_PER_ROW + row.getSizeInBytes();
    }
}
