package io.flinklake.io.store;

import java.io.IOException;
import java.util.Objects;
import org.apache.iceberg.io.SeekableInputStream;

/** Reads an object sequentially in large ranges. A metadata file or a manifest usually takes only one request. */
final class RangedStream extends SeekableInputStream {
    private static final int RANGE_BYTES = 8 << 20;

    private final RangedFile file;
    private byte[] buffer = {};
    private long bufferStart;
    private long position;

    RangedStream(RangedFile file) {
        this.file = file;
    }

    @Override
    public long getPos() {
        return position;
    }

    @Override
    public void seek(long newPosition) {
        position = newPosition;
    }

    @Override
    public int read() throws IOException {
        return fill() ? buffer[(int) (position++ - bufferStart)] & 0xff : -1;
    }

    @Override
    public int read(byte[] into, int at, int count) throws IOException {
        Objects.checkFromIndexSize(at, count, into.length);
        if (count == 0) {
            return 0;
        }
        if (!fill()) {
            return -1;
        }
        int from = (int) (position - bufferStart);
        int size = Math.min(count, buffer.length - from);
        System.arraycopy(buffer, from, into, at, size);
        position += size;
        return size;
    }

    /** Makes the buffer cover the current position, and returns false at the end of the object. */
    private boolean fill() throws IOException {
        if (position >= bufferStart && position < bufferStart + buffer.length) {
            return true;
        }
        long left = file.getLength() - position;
        if (left <= 0) {
            return false;
        }
        byte[] next = new byte[(int) Math.min(left, RANGE_BYTES)];
        file.readFully(position, next, 0, next.length);
        buffer = next;
        bufferStart = position;
        return true;
    }
}
