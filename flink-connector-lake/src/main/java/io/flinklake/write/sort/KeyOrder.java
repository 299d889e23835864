package io.flinklake.write.sort;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.runtime.generated.NormalizedKeyComputer;
import org.apache.flink.table.runtime.generated.RecordComparator;

/** Orders rows by the bytes of their first field. It has no state, as the sorter's threads share it. */
final class KeyOrder implements NormalizedKeyComputer, RecordComparator {
    private static final long serialVersionUID = 1L;
    /** The part of a key that the sorter keeps in its index, and compares without visiting the row. */
    private static final int PREFIX_BYTES = 3 * Long.BYTES;

    @Override
    public int compare(RowData left, RowData right) {
        return left.getString(0).compareTo(right.getString(0));
    }

    @Override
    public void putKey(RowData row, MemorySegment index, int offset) {
        BinaryStringData key = (BinaryStringData) row.getString(0);
        for (int i = 0; i < PREFIX_BYTES; i += Long.BYTES) {
            index.putLong(offset + i, 0);
        }
        // This is called only for the row being added, which lies in a single memory segment.
        key.getSegments()[0].copyTo(key.getOffset(), index, offset, Math.min(PREFIX_BYTES, key.getSizeInBytes()));
    }

    @Override
    public int compareKey(MemorySegment left, int leftOffset, MemorySegment right, int rightOffset) {
        for (int i = 0; i < PREFIX_BYTES; i += Long.BYTES) {
            long first = left.getLongBigEndian(leftOffset + i);
            long second = right.getLongBigEndian(rightOffset + i);
            if (first != second) {
                return Long.compareUnsigned(first, second);
            }
        }
        return 0;
    }

    @Override
    public void swapKey(MemorySegment left, int leftOffset, MemorySegment right, int rightOffset) {
        for (int i = 0; i < PREFIX_BYTES; i += Long.BYTES) {
            long held = left.getLong(leftOffset + i);
            left.putLong(leftOffset + i, right.getLong(rightOffset + i));
            right.putLong(rightOffset + i, held);
        }
    }

    @Override
    public int getNumKeyBytes() {
        return PREFIX_BYTES;
    }

    @Override
    public boolean isKeyFullyDetermines() {
        return false;
    }

    @Override
    public boolean invertKey() {
        return false;
    }
}
