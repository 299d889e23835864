package io.flinklake.parquet.write;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.io.api.Binary;

/**
 * Writes the PLAIN encoding into one buffer that all pages of a chunk reuse. parquet-java's own writer allocates again
 * for each page.
 */
final class PlainValues extends ValuesWriter {
    private ByteBuffer page = ByteBuffer.allocate(0);

    @Override
    public void writeInteger(int value) {
        room(Integer.BYTES).putInt(value);
    }

    @Override
    public void writeLong(long value) {
        room(Long.BYTES).putLong(value);
    }

    @Override
    public void writeFloat(float value) {
        writeInteger(Float.floatToIntBits(value));
    }

    @Override
    public void writeDouble(double value) {
        writeLong(Double.doubleToLongBits(value));
    }

    @Override
    public void writeBytes(Binary value) {
        room(Integer.BYTES + (long) value.length()).putInt(value.length()).put(value.toByteBuffer());
    }

    /** Returns a view that is valid until {@link #reset}, by which time the page has been compressed. */
    @Override
    public BytesInput getBytes() {
        return BytesInput.from(page.array(), 0, page.position());
    }

    @Override
    public Encoding getEncoding() {
        return Encoding.PLAIN;
    }

    @Override
    public long getBufferedSize() {
        return page.position();
    }

    @Override
    public long getAllocatedSize() {
        return page.capacity();
    }

    @Override
    public String memUsageString(String prefix) {
        return prefix + " PLAIN " + page.capacity() + " bytes";
    }

    @Override
    public void reset() {
        page.clear();
    }

    private ByteBuffer room(long bytes) {
        if (page.remaining() < bytes) {
            int capacity = Math.toIntExact(Math.max(page.position() + bytes, Math.min(2L * page.capacity(), 1 << 30)));
            page = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(page.flip());
        }
        return page;
    }
}
