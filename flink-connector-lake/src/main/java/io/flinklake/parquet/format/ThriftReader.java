package io.flinklake.parquet.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * Reads Thrift's compact protocol in place. Generated Thrift code builds every column's metadata; with this reader
 * a footer's unwanted columns are stepped over without an allocation.
 *
 * <pre>for (int id = in.field(0); id != END; id = in.field(id)) { switch (id) { ... default -&gt; in.skip(); } }</pre>
 */
final class ThriftReader {
    static final int END = 0;

    private static final int TRUE = 1;
    private static final int FALSE = 2;
    private static final int BYTE = 3;
    private static final int I16 = 4;
    private static final int I32 = 5;
    private static final int I64 = 6;
    private static final int DOUBLE = 7;
    private static final int BINARY = 8;
    private static final int LIST = 9;
    private static final int SET = 10;
    private static final int MAP = 11;
    private static final int STRUCT = 12;
    private static final int UUID_TYPE = 13;
    private static final int MAX_DEPTH = 32;

    private final byte[] bytes;
    private final int limit;
    private int position;
    private int type = STRUCT;

    ThriftReader(byte[] bytes, int from, int limit) {
        this.bytes = bytes;
        this.position = from;
        this.limit = limit;
    }

    int position() {
        return position;
    }

    /** Moves to a struct's next field and returns its id, or {@link #END}. */
    int field(int previous) {
        int header = next();
        if (header == 0) {
            return END;
        }
        type = header & 0x0f;
        int id = header >>> 4 == 0 ? (int) zigzag() : previous + (header >>> 4);
        FormatException.check(id > 0, "the metadata has an invalid field id");
        return id;
    }

    /** Enters a list and returns its size. */
    int list() {
        expect(type == LIST);
        return enterCollection();
    }

    boolean boolField() {
        expect(type == TRUE || type == FALSE);
        return type == TRUE;
    }

    boolean boolElement() {
        return next() == TRUE;
    }

    long i64() {
        if (type == BYTE) {
            return (byte) next();
        }
        expect(type == I16 || type == I32 || type == I64);
        return zigzag();
    }

    int i32() {
        long value = i64();
        expect(value == (int) value);
        return (int) value;
    }

    byte[] binary() {
        expect(type == BINARY);
        int length = size();
        position += length;
        return Arrays.copyOfRange(bytes, position - length, position);
    }

    String string() {
        return new String(binary(), UTF_8);
    }

    /** Steps over the current field's value. */
    void skip() {
        if (type != TRUE && type != FALSE) {
            skip(type, 0);
        }
    }

    void skipStruct() {
        skip(STRUCT, 0);
    }

    /** Steps over a union and returns the id of the member that is set. */
    int union() {
        int member = field(0);
        for (int id = member; id != END; id = field(id)) {
            skip();
        }
        return member;
    }

    private void skip(int skipped, int depth) {
        expect(depth < MAX_DEPTH);
        switch (skipped) {
            case TRUE, FALSE, BYTE -> next();
            case I16, I32, I64 -> varint();
            case DOUBLE -> advance(Double.BYTES);
            case UUID_TYPE -> advance(16);
            case BINARY -> advance(size());
            case LIST, SET -> {
                int size = enterCollection();
                int element = type;
                for (int i = 0; i < size; i++) {
                    skip(element, depth + 1);
                }
            }
            case MAP -> {
                int size = size();
                int types = size == 0 ? 0 : next();
                for (int i = 0; i < size; i++) {
                    skip(types >>> 4, depth + 1);
                    skip(types & 0x0f, depth + 1);
                }
            }
            case STRUCT -> {
                for (int id = field(0); id != END; id = field(id)) {
                    if (type != TRUE && type != FALSE) {
                        skip(type, depth + 1);
                    }
                }
            }
            default -> expect(false);
        }
    }

    private int enterCollection() {
        int header = next();
        type = header & 0x0f;
        return header >>> 4 == 0x0f ? size() : header >>> 4;
    }

    /**
     * Reads a length or element count. Each element takes at least one byte, so a count beyond the remaining bytes is
     * rejected before it can cause a huge allocation.
     */
    private int size() {
        long size = varint();
        if (size < 0 || size > limit - position) {
            throw truncated();
        }
        return (int) size;
    }

    private long zigzag() {
        long value = varint();
        return (value >>> 1) ^ -(value & 1);
    }

    private long varint() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = next();
            value |= (long) (next & 0x7f) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw new FormatException("the metadata has an overlong number");
    }

    private int next() {
        if (position >= limit) {
            throw truncated();
        }
        return bytes[position++] & 0xff;
    }

    private void advance(int count) {
        if (count > limit - position) {
            throw truncated();
        }
        position += count;
    }

    private static FormatException truncated() {
        return new FormatException.Truncated("the metadata");
    }

    private static void expect(boolean holds) {
        FormatException.check(holds, "the metadata has a field of the wrong type");
    }
}
