package io.flinklake.value;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * A non-null SQL value in a form that sorts as the value does: a signed long, or a string of unsigned bytes.
 * {@link SortableValues} says which form each type takes. Values of different forms are never compared.
 */
public sealed interface SortableValue extends Comparable<SortableValue>, Serializable {
    static SortableValue of(long value) {
        return new OfLong(value);
    }

    /** Wraps the array without copying it, so the caller must not change it afterwards. */
    static SortableValue of(byte[] bytes) {
        return new OfBytes(bytes);
    }

    /** The smallest value that is greater than this one, or null if there is none. */
    @Nullable
    SortableValue successor();

    default long asLong() {
        return ((OfLong) this).value();
    }

    default byte[] asBytes() {
        return ((OfBytes) this).bytes;
    }

    record OfLong(long value) implements SortableValue {
        @Override
        public @Nullable SortableValue successor() {
            return value == Long.MAX_VALUE ? null : new OfLong(value + 1);
        }

        @Override
        public int compareTo(SortableValue other) {
            return Long.compare(value, other.asLong());
        }

        @Override
        public String toString() {
            return Long.toString(value);
        }
    }

    final class OfBytes implements SortableValue {
        private static final long serialVersionUID = 1L;

        private final byte[] bytes;

        private OfBytes(byte[] bytes) {
            this.bytes = bytes;
        }

        @Override
        public SortableValue successor() {
            return new OfBytes(Arrays.copyOf(bytes, bytes.length + 1));
        }

        @Override
        public int compareTo(SortableValue other) {
            return Arrays.compareUnsigned(bytes, other.asBytes());
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof OfBytes that && Arrays.equals(bytes, that.bytes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }

        @Override
        public String toString() {
            return "x" + HexFormat.of().formatHex(bytes);
        }
    }
}
