package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A cursor over a page's bytes. The array extends {@link #PADDING} bytes past the limit, for whole-word loads. */
public final class PageInput {
    public static final int PADDING = 16;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    final byte[] bytes;
    final int limit;
    int position;

    /** The whole page, if the array holds only its first bytes. */
    private final @Nullable ByteBuffer whole;

    public PageInput(byte[] bytes, int from, int limit) {
        this(bytes, from, limit, null);
    }

    private PageInput(byte[] bytes, int from, int limit, @Nullable ByteBuffer whole) {
        this.bytes = bytes;
        this.position = from;
        this.limit = limit;
        this.whole = whole;
    }

    /**
     * A cursor over a page of byte arrays that is off the heap. It copies only the start of the page, with room for the
     * levels and lengths of all entries.
     */
    public static PageInput ofLarge(ByteBuffer page, int entries) {
        int size = (int) Math.min(page.limit(), (1 << 20) + 16L * entries);
        Limit.PAGE.check(size);
        byte[] start = new byte[size + PADDING];
        page.get(0, start, 0, size);
        return new PageInput(start, 0, size, page);
    }

    /** Whether the values must be read from {@link #rest}. */
    boolean isPartial() {
        return whole != null;
    }

    /** The bytes from the cursor to the end of the page. */
    ByteBuffer rest() {
        return whole == null
                ? ByteBuffer.wrap(bytes, position, remaining())
                : whole.slice(position, whole.limit() - position);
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
