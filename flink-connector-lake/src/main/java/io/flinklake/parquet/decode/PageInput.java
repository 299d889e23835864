package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.FormatException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A cursor over a page's bytes. The array extends {@link #PADDING} bytes past the limit, for whole-word loads. */
public final class PageInput {
    public static final int PADDING = 16;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    final byte[] bytes;
    final int limit;
    int position;

    public PageInput(byte[] bytes, int from, int limit) {
        this.bytes = bytes;
        this.position = from;
        this.limit = limit;
    }

    public static long longAt(byte[] bytes, int offset) {
        return (long) LONGS.get(bytes, offset);
    }

    public static int intAt(byte[] bytes, int offset) {
        return (int) INTS.get(bytes, offset);
    }

    int remaining() {
        return limit - position;
    }

    /** Steps over some bytes and returns where they start. */
    int take(long count) {
        if (count < 0 || count > remaining()) {
            throw new FormatException.Truncated("a page");
        }
        int start = position;
        position += (int) count;
        return start;
    }

    /** Splits off the next bytes. */
    PageInput slice(long count) {
        int start = take(count);
        return new PageInput(bytes, start, position);
    }

    /** Splits off the next bytes, which are prefixed with their 4-byte length. */
    PageInput sizedSlice() {
        return slice(intAt(bytes, take(Integer.BYTES)));
    }

    int nextByte() {
        return bytes[take(1)] & 0xff;
    }

    long varint() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = nextByte();
            value |= (long) (next & 0x7f) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw new FormatException("a page has an overlong number");
    }

    long zigzag() {
        long value = varint();
        return (value >>> 1) ^ -(value & 1);
    }
}
