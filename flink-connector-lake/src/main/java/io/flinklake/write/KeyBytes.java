package io.flinklake.write;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A growable buffer that encodes values so that comparing the bytes, unsigned, gives the order of the values. */
final class KeyBytes {
    byte[] bytes = new byte[64];
    int length;

    /** Puts the low bytes of a number, the most significant first. */
    void putUnsigned(long value, int width) {
        reserve(width);
        for (int shift = (width - 1) * Byte.SIZE; shift >= 0; shift -= Byte.SIZE) {
            bytes[length++] = (byte) (value >>> shift);
        }
    }

    void putSigned(long value, int width) {
        putUnsigned(value ^ (1L << (width * Byte.SIZE - 1)), width);
    }

    /** Orders as {@link Double#compare} does: -0.0 before 0.0, and NaN last. */
    void putReal(double value) {
        long bits = Double.doubleToLongBits(value);
        putSigned(bits < 0 ? bits ^ Long.MAX_VALUE : bits, Long.BYTES);
    }

    /** Puts a two's complement number of up to 16 bytes. */
    void putWide(ByteBuffer number) {
        long high = number.get(number.position()) < 0 ? -1 : 0;
        long low = high;
        for (int i = number.position(); i < number.limit(); i++) {
            high = (high << Byte.SIZE) | (low >>> (Long.SIZE - Byte.SIZE));
            low = (low << Byte.SIZE) | Byte.toUnsignedLong(number.get(i));
        }
        putSigned(high, Long.BYTES);
        putUnsigned(low, Long.BYTES);
    }

    /**
     * Puts a byte string with a terminating 0, so that it sorts before longer strings that start with it. The bytes 0
     * and 1 are escaped as {@code 1 1} and {@code 1 2}.
     */
    void putText(ByteBuffer text) {
        reserve(2 * text.remaining() + 1);
        int size = text.remaining();
        text.get(text.position(), bytes, length, size);
        int plain = 0;
        while (plain < size && (bytes[length + plain] & ~1) != 0) {
            plain++;
        }
        length += plain;
        for (int i = text.position() + plain; i < text.limit(); i++) {
            byte next = text.get(i);
            if (next == 0 || next == 1) {
                bytes[length++] = 1;
                next++;
            }
            bytes[length++] = next;
        }
        bytes[length++] = 0;
    }

    /** Inverts the bytes from {@code start} on, which makes the values there sort in descending order. */
    void invertFrom(int start) {
        for (int i = start; i < length; i++) {
            bytes[i] = (byte) ~bytes[i];
        }
    }

    private void reserve(int count) {
        if (length + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + count, 2 * bytes.length));
        }
    }
}
