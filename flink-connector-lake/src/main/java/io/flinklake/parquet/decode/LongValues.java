package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Decodes byte arrays one at a time from a buffer that need not be on the heap. It serves the pages that are too large
 * for the heap, either as they are stored or once they are decoded. The usual decoders are faster.
 */
final class LongValues implements ValueDecoder {
    private static final int STEP_BYTES = 4 << 20;

    private final ByteBuffer bytes;

    /** The lengths of the stored values; null if each is stored in front of its value. */
    private final @Nullable LongVector lengths;

    /** How many bytes each value shares with the one before it; null if none does. */
    private final @Nullable LongVector prefixes;

    private final int longest;
    private byte[] previous = {};
    private int previousLength;
    private int next;

    LongValues(ByteBuffer bytes, @Nullable LongVector lengths, @Nullable LongVector prefixes) {
        this.bytes = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
        this.lengths = lengths;
        this.prefixes = prefixes;
        this.longest = findLongest();
    }

    @Override
    public void read(LeafVector out, int count) {
        BytesVector vector = (BytesVector) out;
        for (int i = 0; i < count; i++) {
            if (prefixes == null) {
                append(nextStored(), vector);
            } else {
                skip(1);
                vector.append(previous, 0, previousLength);
            }
        }
    }

    @Override
    public void skip(int count) {
        for (int i = 0; i < count; i++) {
            ByteBuffer stored = nextStored();
            if (prefixes != null) {
                int prefix = prefixes.getInt(next - 1);
                FormatException.check(prefix >= 0 && prefix <= previousLength, "a page has an invalid prefix length");
                previousLength = prefix + stored.remaining();
                Limit.PAGE.check(previousLength);
                previous = previous.length >= previousLength ? previous : Arrays.copyOf(previous, previousLength);
                stored.get(previous, prefix, stored.remaining());
            }
        }
    }

    @Override
    public boolean isCheapPerValue() {
        return false;
    }

    @Override
    public int valuesPerStep() {
        return valuesPerStep(longest);
    }

    static int valuesPerStep(int longest) {
        return Math.max(1, STEP_BYTES / Math.max(1, longest));
    }

    static void append(ByteBuffer value, BytesVector vector) {
        int length = value.remaining();
        Limit.PAGE.check(length);
        int offset = vector.allocate(length, 1);
        value.get(value.position(), vector.data(), offset, length);
        vector.appendSlices(offset, length, 1);
    }

    /** Steps over the next value's stored bytes, and returns them. */
    ByteBuffer nextStored() {
        if (lengths == null ? bytes.remaining() < Integer.BYTES : next >= lengths.size()) {
            throw new FormatException.Truncated("a page");
        }
        int length = lengths == null ? bytes.getInt() : lengths.getInt(next);
        if (length < 0 || length > bytes.remaining()) {
            throw new FormatException.Truncated("a page");
        }
        next++;
        ByteBuffer value = bytes.slice(bytes.position(), length);
        bytes.position(bytes.position() + length);
        return value;
    }

    int position() {
        return bytes.position();
    }

    /** Finds the length of the longest value. It leaves invalid lengths for the decoding to report. */
    private int findLongest() {
        long most = 0;
        for (int i = 0; lengths != null && i < lengths.size(); i++) {
            most = Math.max(most, (long) lengths.getInt(i) + (prefixes == null ? 0 : prefixes.getInt(i)));
        }
        for (long at = 0; lengths == null && at <= bytes.limit() - Integer.BYTES; ) {
            long length = Integer.toUnsignedLong(bytes.getInt((int) at));
            most = Math.max(most, length);
            at += Integer.BYTES + length;
        }
        return (int) Math.min(most, Integer.MAX_VALUE);
    }
}
