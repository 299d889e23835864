package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The PLAIN encoding. A FLOAT or DOUBLE decodes to its bits. */
public final class PlainDecoders {
    private PlainDecoders() {}

    /** An empty vector for the stored values of a column. */
    public static LeafVector vectorFor(SchemaNode leaf, int capacity) {
        return leaf.type().isBytes() ? new BytesVector(capacity) : new LongVector(capacity);
    }

    /** Decodes a dictionary page. */
    public static LeafVector readAll(SchemaNode leaf, PageInput in, int count) {
        long leastBits =
                leaf.type() == PhysicalType.BYTE_ARRAY ? Integer.SIZE : Math.max(1, (long) Byte.SIZE * leaf.width());
        FormatException.check(
                count <= (long) Byte.SIZE * in.remaining() / leastBits,
                "a dictionary has more entries than its bytes can hold");
        Limit.PAGE_VALUES.check(count);
        LeafVector values = vectorFor(leaf, count);
        of(leaf, in).read(values, count);
        return values;
    }

    /** Decodes bounds from statistics. Returns null if one is not a whole value of the column's type. */
    public static @Nullable LeafVector readBounds(SchemaNode leaf, List<byte[]> bounds) {
        LeafVector values = vectorFor(leaf, bounds.size());
        for (byte[] bound : bounds) {
            if (values instanceof BytesVector bytes) {
                boolean mayBeShort = leaf.width() == 0
                        || leaf.kind() == Annotation.Kind.NONE
                        || leaf.kind() == Annotation.Kind.STRING;
                if (!mayBeShort && bound.length != leaf.width()) {
                    return null;
                }
                bytes.append(bound, 0, bound.length);
            } else if (bound.length == Math.max(1, leaf.width())) {
                of(leaf, new PageInput(bound, 0, bound.length)).read(values, 1);
            } else {
                return null;
            }
        }
        return values;
    }

    static ValueDecoder of(SchemaNode leaf, PageInput in) {
        return switch (leaf.type()) {
            case BOOLEAN -> new Booleans(in);
            case INT32, FLOAT, INT64, DOUBLE -> new Numbers(in, leaf.width());
            case INT96, FIXED_LEN_BYTE_ARRAY -> new FixedBytes(in, leaf.width());
            case BYTE_ARRAY -> in.isPartial() ? new LongValues(in.rest(), null, null) : new SizedBytes(in);
        };
    }

    /** BYTE_STREAM_SPLIT is PLAIN with the bytes transposed. */
    static ValueDecoder ofByteStreams(SchemaNode leaf, PageInput in) {
        int width = leaf.width();
        FormatException.check(width > 0 && in.remaining() % width == 0, "a page's byte streams differ in length");
        int count = in.remaining() / width;
        byte[] plain = new byte[in.remaining()];
        for (int stream = 0; stream < width; stream++) {
            int from = in.take(count);
            for (int i = 0; i < count; i++) {
                plain[i * width + stream] = in.bytes[from + i];
            }
        }
        return of(leaf, new PageInput(plain, 0, plain.length));
    }

    private record Numbers(PageInput in, int width) implements ValueDecoder {
        @Override
        public void read(LeafVector out, int count) {
            byte[] bytes = in.bytes;
            int from = in.take((long) count * width);
            int at = out.extend(count);
            long[] values = ((LongVector) out).values();
            if (width == Long.BYTES) {
                ByteBuffer.wrap(bytes, from, count * Long.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .asLongBuffer()
                        .get(values, at, count);
            } else {
                for (int i = 0; i < count; i++) {
                    values[at + i] = PageInput.intAt(bytes, from + i * Integer.BYTES);
                }
            }
        }

        @Override
        public void skip(int count) {
            in.take((long) count * width);
        }
    }

    private record FixedBytes(PageInput in, int width) implements ValueDecoder {
        @Override
        public void read(LeafVector out, int count) {
            BytesVector vector = (BytesVector) out;
            int from = in.take((long) count * width);
            int offset = vector.allocate(count * width, count);
            System.arraycopy(in.bytes, from, vector.data(), offset, count * width);
            vector.appendSlices(offset, width, count);
        }

        @Override
        public void skip(int count) {
            in.take((long) count * width);
        }

        @Override
        public boolean isCheapPerValue() {
            return width <= 16;
        }
    }

    /**
     * Decodes length-prefixed byte arrays. It copies a whole run at once, prefixes included, and points each entry past
     * its prefix.
     */
    private record SizedBytes(PageInput in) implements ValueDecoder {
        @Override
        public void read(LeafVector out, int count) {
            BytesVector vector = (BytesVector) out;
            int from = in.position;
            int base = vector.allocate(0, count) - from;
            int at = vector.extend(count);
            byte[] bytes = in.bytes;
            int position = from;
            for (int i = 0; i < count; i++) {
                int length = lengthAt(position);
                vector.set(at + i, base + position + Integer.BYTES, length);
                position += Integer.BYTES + length;
            }
            in.position = position;
            int offset = vector.allocate(position - from, 0);
            System.arraycopy(bytes, from, vector.data(), offset, position - from);
        }

        @Override
        public void skip(int count) {
            int position = in.position;
            for (int i = 0; i < count; i++) {
                position += Integer.BYTES + lengthAt(position);
            }
            in.position = position;
        }

        @Override
        public boolean isCheapPerValue() {
            return false;
        }

        private int lengthAt(int position) {
            int length = PageInput.intAt(in.bytes, position);
            if (length < 0 || length > in.limit - position - Integer.BYTES) {
                throw new FormatException.Truncated("a page");
            }
            return length;
        }
    }

    private static final class Booleans implements ValueDecoder {
        private final PageInput in;
        private long next;

        Booleans(PageInput in) {
            this.in = in;
        }

        @Override
        public void read(LeafVector out, int count) {
            long first = next;
            skip(count);
            int at = out.extend(count);
            long[] values = ((LongVector) out).values();
            for (int i = 0; i < count; i++) {
                long bit = first + i;
                values[at + i] = (in.bytes[in.position + (int) (bit >>> 3)] >>> (bit & 7)) & 1L;
            }
        }

        @Override
        public void skip(int count) {
            next += count;
            if (next > 8L * in.remaining()) {
                throw new FormatException.Truncated("a page");
            }
        }
    }
}
