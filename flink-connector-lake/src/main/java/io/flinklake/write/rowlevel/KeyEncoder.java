package io.flinklake.write.rowlevel;

import io.flinklake.vector.Batch;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.Vector;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/** Turns the key columns of a row into bytes that are equal exactly when the keys are. It holds one key at a time. */
public final class KeyEncoder {
    private final CRC32C checksum = new CRC32C();
    private ByteBuffer joined = ByteBuffer.allocate(64);

    byte[] bytes = {};
    int start;
    int length;

    /** Encodes a row's key. Returns false if it has a NULL, which no key that we write has. */
    public boolean set(Batch batch, int row) {
        List<Vector> columns = batch.columns();
        if (columns.size() == 1 && columns.get(0) instanceof BytesVector text) {
            bytes = text.data();
            start = text.start(row);
            length = text.length(row);
            return !text.isNullAt(row);
        }
        joined.clear();
        for (int i = 0; i < columns.size(); i++) {
            Vector column = columns.get(i);
            if (column.isNullAt(row)) {
                return false;
            } else if (column instanceof BytesVector text) {
                int size = text.length(row);
                reserve(Integer.BYTES + size).putInt(size).put(text.data(), text.start(row), size);
            } else {
                reserve(Long.BYTES).putLong(((LongVector) column).getLong(row));
            }
        }
        bytes = joined.array();
        start = 0;
        length = joined.position();
        return true;
    }

    /** A view of the current key, which is valid until the next one is set. */
    public ByteBuffer view() {
        return ByteBuffer.wrap(bytes, start, length);
    }

    public ByteBuffer copy() {
        return ByteBuffer.wrap(Arrays.copyOfRange(bytes, start, start + length));
    }

    int hash() {
        checksum.reset();
        checksum.update(bytes, start, length);
        return (int) checksum.getValue();
    }

    boolean is(byte[] other, int otherStart, int otherLength) {
        return Arrays.equals(bytes, start, start + length, other, otherStart, otherStart + otherLength);
    }

    private ByteBuffer reserve(int size) {
        if (joined.remaining() < size) {
            joined = ByteBuffer.allocate(2 * (joined.position() + size)).put(joined.flip());
        }
        return joined;
    }
}
