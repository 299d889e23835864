package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.FormatException;
import java.util.Arrays;

/** Decodes Parquet's RLE/bit-packing hybrid encoding, which is used for levels, dictionary ids and some booleans. */
public final class HybridDecoder {
    private final PageInput in;
    private final int width;
    private int left;
    private boolean packed;
    private int repeated;
    private long bit;

    HybridDecoder(PageInput in, int width) {
        FormatException.check(width <= Integer.SIZE, "a page has an invalid bit width");
        this.in = in;
        this.width = width;
    }

    private HybridDecoder(int value, int count) {
        this(new PageInput(new byte[0], 0, 0), 0);
        this.repeated = value;
        this.left = count;
    }

    /** The levels of a column that stores none. */
    static HybridDecoder zeros(int count) {
        return new HybridDecoder(0, count);
    }

    /** Decodes the deprecated BIT_PACKED levels: one packed run without a header, most significant bit first. */
    static HybridDecoder ofOldBitPacking(PageInput in, int width, int count) {
        long bits = (long) width * count;
        int start = in.take((bits + 7) / 8);
        byte[] turned = new byte[in.position - start + PageInput.PADDING];
        for (long from = 0; from < bits; from++) {
            int value = (in.bytes[start + (int) (from >>> 3)] >>> (7 - (from & 7))) & 1;
            long to = from - from % width + (width - 1 - from % width);
            turned[(int) (to >>> 3)] |= (byte) (value << (to & 7));
        }
        HybridDecoder decoder = new HybridDecoder(new PageInput(turned, 0, 0), width);
        decoder.packed = true;
        decoder.left = count;
        return decoder;
    }

    public void read(int[] out, int count) {
        for (int at = 0; at < count; ) {
            int step = Math.min(count - at, available());
            if (packed) {
                unpack(out, at, step);
            } else {
                Arrays.fill(out, at, at + step, repeated);
            }
            left -= step;
            at += step;
        }
    }

    public void skip(int count) {
        for (int rest = count; rest > 0; ) {
            int step = Math.min(rest, available());
            bit += (long) step * width;
            left -= step;
            rest -= step;
        }
    }

    /** Skips the next {@code count} values and returns true if they lie in one RLE run of {@code value}. */
    public boolean skipIfAll(int value, int count) {
        if (available() < count || packed || repeated != value) {
            return false;
        }
        left -= count;
        return true;
    }

    private void unpack(int[] out, int at, int count) {
        byte[] bytes = in.bytes;
        int bits = width;
        long mask = (1L << bits) - 1;
        long next = bit;
        int i = at;
        int end = at + count;
        // A 64-bit load has at least 57 usable bits after the shift, enough for four values of up to 14 bits.
        for (; bits <= 14 && i + 4 <= end; i += 4, next += 4L * bits) {
            long word = PageInput.longAt(bytes, (int) (next >>> 3)) >>> (next & 7);
            out[i] = (int) (word & mask);
            out[i + 1] = (int) ((word >>> bits) & mask);
            out[i + 2] = (int) ((word >>> (2 * bits)) & mask);
            out[i + 3] = (int) ((word >>> (3 * bits)) & mask);
        }
        for (; i < end; i++, next += bits) {
            out[i] = (int) ((PageInput.longAt(bytes, (int) (next >>> 3)) >>> (next & 7)) & mask);
        }
        bit = next;
    }

    private int available() {
        while (left == 0) {
            nextRun();
        }
        return left;
    }

    private void nextRun() {
        long header = in.varint();
        FormatException.check(header >>> Integer.SIZE == 0, "a page has an invalid run length");
        long count = header >>> 1;
        packed = (header & 1) == 1;
        if (packed) {
            // Some writers omit the padding of the last run.
            long length = Math.min(count * width, in.remaining());
            bit = 8L * in.take(length);
            left = (int) Math.min(width == 0 ? count * 8 : length * 8 / width, Integer.MAX_VALUE);
        } else {
            int length = (width + 7) / 8;
            repeated = (int) (PageInput.longAt(in.bytes, in.take(length)) & ((1L << (8 * length)) - 1));
            left = (int) count;
        }
    }
}
