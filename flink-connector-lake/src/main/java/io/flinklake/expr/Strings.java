package io.flinklake.expr;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.parquet.decode.PageInput;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LongVector;
import java.util.Arrays;
import org.apache.flink.table.data.binary.BinaryStringData;

/** The string kernels. They work on UTF-8 bytes, as Flink's do. */
final class Strings {
    private static final long LOW_BITS = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;

    private Strings() {}

    static Kernel like(Kernel operand, byte[] pattern) {
        byte[][] parts = Arrays.stream(new String(pattern, UTF_8).split("%", -1))
                .map(part -> part.getBytes(UTF_8))
                .toArray(byte[][]::new);
        ValueTest test = new ValueTest((values, passes) -> {
            BytesVector strings = (BytesVector) values;
            for (int i = 0; i < passes.length; i++) {
                passes[i] = matches(parts, strings.data(), strings.start(i), strings.start(i) + strings.length(i));
            }
        });
        return rows -> test.apply(operand.leaf(rows));
    }

    static LongVector charLengths(BytesVector strings) {
        long[] out = new long[strings.size()];
        for (int i = 0; i < out.length; i++) {
            out[i] = isAscii(strings.data(), strings.start(i), strings.length(i))
                    ? strings.length(i)
                    : ((BinaryStringData) strings.getString(i)).numChars();
        }
        return new LongVector(out, out.length, strings.nullFlags());
    }

    /** Whether the text starts with the first part, ends with the last, and has the others in between. */
    private static boolean matches(byte[][] parts, byte[] data, int start, int end) {
        byte[] first = parts[0];
        byte[] last = parts[parts.length - 1];
        if (parts.length == 1) {
            return end - start == first.length && isAt(first, data, start);
        }
        int from = start + first.length;
        int until = end - last.length;
        if (from > until || !isAt(first, data, start) || !isAt(last, data, until)) {
            return false;
        }
        for (int part = 1; part < parts.length - 1 && from >= 0; part++) {
            from = parts[part].length == 0 ? from : endOfFirst(parts[part], data, from, until);
        }
        return from >= 0;
    }

    /** The end of the part's first occurrence in a range, or -1. It tests its first and last byte at eight places at once. */
    private static int endOfFirst(byte[] part, byte[] data, int from, int until) {
        int reach = part.length - 1;
        long heads = (part[0] & 0xff) * LOW_BITS;
        long tails = (part[reach] & 0xff) * LOW_BITS;
        int at = from;
        for (; at + reach < until && at + reach + Long.BYTES <= data.length; at += Long.BYTES) {
            long differences = (PageInput.longAt(data, at) ^ heads) | (PageInput.longAt(data, at + reach) ^ tails);
            for (long zeros = (differences - LOW_BITS) & ~differences & HIGH_BITS; zeros != 0; zeros &= zeros - 1) {
                int found = at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
                if (found + reach < until && isAt(part, data, found)) {
                    return found + part.length;
                }
            }
        }
        for (; at + reach < until; at++) {
            if (isAt(part, data, at)) {
                return at + part.length;
            }
        }
        return -1;
    }

    private static boolean isAt(byte[] part, byte[] data, int at) {
        for (int i = 0; i < part.length; i++) {
            if (part[i] != data[at + i]) {
                return false;
            }
        }
        return true;
    }

    private static boolean isAscii(byte[] data, int start, int length) {
        int end = start + length;
        int at = start;
        long bits = 0;
        for (; at + Long.BYTES <= end; at += Long.BYTES) {
            bits |= PageInput.longAt(data, at);
        }
        for (; at < end; at++) {
            bits |= data[at];
        }
        return (bits & HIGH_BITS) == 0;
    }
}
