package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;

/** The three DELTA encodings. Each value depends on those before it, so a page is decoded whole unless its values are too large for that. */
final class DeltaDecoders {
    private static final int MOST_DECODED_BYTES = 8 << 20;

    private DeltaDecoders() {}

    static ValueDecoder ofNumbers(SchemaNode leaf, PageInput in, int maxCount) {
        LongVector numbers = numbers(in, maxCount);
        if (leaf.type() == PhysicalType.INT32) {
            long[] values = numbers.values();
            for (int i = 0; i < numbers.size(); i++) {
                values[i] = (int) values[i];
            }
        }
        return new Decoded(numbers);
    }

    static ValueDecoder ofLengthsAndBytes(PageInput in, int maxCount) {
        LongVector lengths = numbers(in, maxCount);
        if (in.isPartial() || in.remaining() > MOST_DECODED_BYTES) {
            return new LongValues(in.rest(), lengths, null);
        }
        BytesVector values = new BytesVector(lengths.size());
        for (int i = 0; i < lengths.size(); i++) {
            values.append(in.bytes, in.take(lengths.getInt(i)), lengths.getInt(i));
        }
        return new Decoded(values);
    }

    static ValueDecoder ofPrefixesAndSuffixes(SchemaNode leaf, PageInput in, int maxCount) {
        LongVector prefixes = numbers(in, maxCount);
        LongVector suffixes = numbers(in, maxCount);
        FormatException.check(prefixes.size() == suffixes.size(), "a page's prefixes and suffixes differ in number");
        long decoded = 0;
        for (int i = 0; i < prefixes.size(); i++) {
            decoded += (long) prefixes.getInt(i) + suffixes.getInt(i);
        }
        if (leaf.width() == 0 && (in.isPartial() || decoded > MOST_DECODED_BYTES)) {
            return new LongValues(in.rest(), suffixes, prefixes);
        }
        BytesVector values = new BytesVector(prefixes.size());
        int previous = 0;
        int previousLength = 0;
        for (int i = 0; i < prefixes.size(); i++) {
            int prefix = prefixes.getInt(i);
            int suffix = suffixes.getInt(i);
            FormatException.check(prefix >= 0 && prefix <= previousLength, "a page has an invalid prefix length");
            int from = in.take(suffix);
            int length = prefix + suffix;
            FormatException.check(leaf.width() == 0 || length == leaf.width(), "a page has a value of another length");
            Limit.PAGE.check((long) previous + previousLength + length);
            int offset = values.allocate(length, 1);
            System.arraycopy(values.data(), previous, values.data(), offset, prefix);
            System.arraycopy(in.bytes, from, values.data(), offset + prefix, suffix);
            values.appendSlices(offset, length, 1);
            previous = offset;
            previousLength = length;
        }
        return new Decoded(values);
    }

    private static LongVector numbers(PageInput in, int maxCount) {
        long blockSize = in.varint();
        long miniBlocks = in.varint();
        long count = in.varint();
        FormatException.check(
                miniBlocks > 0
                        && blockSize > 0
                        && blockSize <= Integer.MAX_VALUE
                        && blockSize >= miniBlocks
                        && blockSize % (miniBlocks * 8) == 0
                        && count >= 0
                        && count <= maxCount,
                "a page has an invalid delta header");
        Limit.PAGE_VALUES.check(count);
        int perMiniBlock = (int) (blockSize / miniBlocks);
        LongVector numbers = new LongVector((int) count);
        numbers.extend((int) count);
        long[] values = numbers.values();
        long first = in.zigzag();
        if (count > 0) {
            values[0] = first;
        }
        for (int at = 1; at < count; ) {
            long minDelta = in.zigzag();
            int widths = in.take(miniBlocks);
            for (int miniBlock = 0; miniBlock < miniBlocks && at < count; miniBlock++) {
                int step = (int) Math.min(perMiniBlock, count - at);
                int width = in.bytes[widths + miniBlock] & 0xff;
                FormatException.check(width <= Long.SIZE, "a page has an invalid bit width");
                long needed = ((long) step * width + 7) / 8;
                long padded = (long) perMiniBlock * width / 8;
                int from = in.take(Math.max(needed, Math.min(padded, in.remaining())));
                addDeltas(in.bytes, from, width, minDelta, values, at, step);
                at += step;
            }
        }
        return numbers;
    }

    private static void addDeltas(byte[] bytes, int from, int width, long minDelta, long[] values, int at, int count) {
        long mask = width == Long.SIZE ? -1 : (1L << width) - 1;
        long value = values[at - 1];
        long bit = 8L * from;
        for (int i = 0; i < count; i++, bit += width) {
            int offset = (int) (bit >>> 3);
            int shift = (int) (bit & 7);
            long delta = PageInput.longAt(bytes, offset) >>> shift;
            if (shift + width > Long.SIZE) {
                delta |= (bytes[offset + Long.BYTES] & 0xffL) << (Long.SIZE - shift);
            }
            value += minDelta + (delta & mask);
            values[at + i] = value;
        }
    }

    private static final class Decoded implements ValueDecoder {
        private final LeafVector values;
        private int next;

        Decoded(LeafVector values) {
            this.values = values;
        }

        @Override
        public void read(LeafVector out, int count) {
            skip(count);
            out.appendRun(values, next - count, count);
        }

        @Override
        public void skip(int count) {
            if (count > values.size() - next) {
                throw new FormatException.Truncated("a page");
            }
            next += count;
        }

        @Override
        public boolean isCheapPerValue() {
            return values instanceof LongVector;
        }
    }
}
