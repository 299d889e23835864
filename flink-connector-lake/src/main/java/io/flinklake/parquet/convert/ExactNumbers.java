package io.flinklake.parquet.convert;

import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Reads integers and decimals of any physical type as any integer or decimal type of at least their scale. */
final class ExactNumbers {
    private static final int LONG_DIGITS = 18;

    private ExactNumbers() {}

    static @Nullable Conversion between(SchemaNode leaf, LogicalType type) {
        boolean isInteger = isInteger(leaf);
        if (!isInteger && leaf.kind() != Annotation.Kind.DECIMAL) {
            return null;
        }
        int added =
                SortableValues.scale(type) - (isInteger ? 0 : leaf.annotation().scale());
        if (added < 0 || added > 2 * DecimalType.MAX_PRECISION) {
            return null;
        }
        if (SortableValues.areBytes(type)) {
            return new ToWideDecimal(leaf, added, type);
        }
        if (added > LONG_DIGITS) {
            return null;
        }
        long max =
                switch (type.getTypeRoot()) {
                    case TINYINT -> Byte.MAX_VALUE;
                    case SMALLINT -> Short.MAX_VALUE;
                    case INTEGER -> Integer.MAX_VALUE;
                    case BIGINT -> Long.MAX_VALUE;
                    default -> Rescale.powerOfTen(LogicalTypeChecks.getPrecision(type)) - 1;
                };
        long min = type.is(LogicalTypeRoot.DECIMAL) ? -max : -max - 1;
        boolean isSignedInt32 = leaf.type() == PhysicalType.INT32 && leaf.kind() != Annotation.Kind.UNSIGNED;
        boolean alwaysFits = added == 0 && (max == Long.MAX_VALUE || (isSignedInt32 && min <= Integer.MIN_VALUE));
        Conversion toLong = toLong(leaf, type);
        return alwaysFits ? toLong : toLong.then(new Rescale(1, Rescale.powerOfTen(added), min, max, type));
    }

    static boolean isInteger(SchemaNode leaf) {
        return (leaf.type() == PhysicalType.INT32 || leaf.type() == PhysicalType.INT64)
                && (leaf.kind() == Annotation.Kind.NONE || leaf.kind() == Annotation.Kind.UNSIGNED);
    }

    /** The conversion to the unscaled value as a signed long. */
    static Conversion toLong(SchemaNode leaf, LogicalType type) {
        if (leaf.type().isBytes()) {
            return new BigEndian(leaf, type);
        }
        return leaf.kind() == Annotation.Kind.UNSIGNED ? new Unsigned(leaf.width(), type) : Conversion.IDENTITY;
    }

    /**
     * A decimal's bytes as a fixed-length column stores them, or null if they do not fit. A variable-length column
     * always gives null, because its values may be padded to any length.
     */
    private static @Nullable SortableValue toFixedBytes(SchemaNode leaf, BigInteger unscaled) {
        byte[] number = unscaled.toByteArray();
        if (number.length > leaf.width()) {
            return null;
        }
        byte[] padded = new byte[leaf.width()];
        Arrays.fill(padded, (byte) (unscaled.signum() < 0 ? -1 : 0));
        System.arraycopy(number, 0, padded, padded.length - number.length, number.length);
        return SortableValue.of(padded);
    }

    private static BigInteger bigInteger(BytesVector numbers, int i) {
        return numbers.length(i) == 0
                ? BigInteger.ZERO
                : new BigInteger(numbers.data(), numbers.start(i), numbers.length(i));
    }

    private record Unsigned(int width, LogicalType type) implements Conversion {
        @Override
        public LeafVector apply(LeafVector stored) {
            long[] values = ((LongVector) stored).values();
            long mask = width == Long.BYTES ? -1 : 0xffff_ffffL;
            for (int i = 0; i < stored.size(); i++) {
                values[i] &= mask;
                if (values[i] < 0) {
                    throw ValueException.outOfRange(Long.toUnsignedString(values[i]), type);
                }
            }
            return stored;
        }

        @Override
        public SortableValue invert(SortableValue key) {
            return key;
        }
    }

    private record BigEndian(SchemaNode leaf, LogicalType type) implements Conversion {
        @Override
        public LeafVector apply(LeafVector stored) {
            BytesVector numbers = (BytesVector) stored;
            LongVector longs = new LongVector(numbers.size());
            longs.extend(numbers.size());
            byte[] data = numbers.data();
            for (int i = 0; i < numbers.size(); i++) {
                int start = numbers.start(i);
                int end = start + numbers.length(i);
                long value = start == end ? 0 : data[start];
                for (int b = start + 1; b < end; b++) {
                    if (value << Byte.SIZE >> Byte.SIZE != value) {
                        throw ValueException.outOfRange(
                                new BigDecimal(
                                        bigInteger(numbers, i),
                                        leaf.annotation().scale()),
                                type);
                    }
                    value = value << Byte.SIZE | (data[b] & 0xff);
                }
                longs.values()[i] = value;
            }
            longs.addNullsOf(numbers);
            return longs;
        }

        @Override
        public @Nullable SortableValue invert(SortableValue key) {
            return toFixedBytes(leaf, BigInteger.valueOf(key.asLong()));
        }
    }

    private static final class ToWideDecimal implements Conversion {
        private static final int WIDTH = SortableValues.WIDE_DECIMAL_BYTES;

        private final SchemaNode leaf;
        private final BigInteger factor;
        private final LogicalType type;
        private final BigInteger max;
        private final byte[] minKey;
        private final byte[] maxKey;

        ToWideDecimal(SchemaNode leaf, int addedDigits, LogicalType type) {
            this.leaf = leaf;
            this.factor = BigInteger.TEN.pow(addedDigits);
            this.type = type;
            this.max = BigInteger.TEN.pow(LogicalTypeChecks.getPrecision(type)).subtract(BigInteger.ONE);
            this.minKey = SortableValues.ofWideDecimal(max.negate()).asBytes();
            this.maxKey = SortableValues.ofWideDecimal(max).asBytes();
        }

        @Override
        public LeafVector apply(LeafVector stored) {
            BytesVector keys = BytesVector.ofWidth(WIDTH, stored.size());
            boolean sameScale = factor.equals(BigInteger.ONE);
            for (int i = 0; i < stored.size(); i++) {
                if (sameScale && stored instanceof BytesVector numbers && copyIfItFits(numbers, i, keys)) {
                    continue;
                }
                BigInteger unscaled = unscaled(stored, i).multiply(factor);
                if (unscaled.abs().compareTo(max) > 0) {
                    throw ValueException.outOfRange(new BigDecimal(unscaled, SortableValues.scale(type)), type);
                }
                byte[] number = unscaled.toByteArray();
                SortableValues.putWideDecimal(number, 0, number.length, keys.data(), keys.start(i));
            }
            keys.addNullsOf(stored);
            return keys;
        }

        @Override
        public @Nullable SortableValue invert(SortableValue key) {
            BigInteger unscaled = SortableValues.toWideDecimal(key.asBytes(), 0).divide(factor);
            return leaf.type().isBytes() ? toFixedBytes(leaf, unscaled) : SortableValue.of(unscaled.longValue());
        }

        private boolean copyIfItFits(BytesVector numbers, int i, BytesVector keys) {
            if (numbers.length(i) > WIDTH) {
                return false;
            }
            int at = keys.start(i);
            SortableValues.putWideDecimal(numbers.data(), numbers.start(i), numbers.length(i), keys.data(), at);
            return Arrays.compareUnsigned(keys.data(), at, at + WIDTH, minKey, 0, WIDTH) >= 0
                    && Arrays.compareUnsigned(keys.data(), at, at + WIDTH, maxKey, 0, WIDTH) <= 0;
        }

        private BigInteger unscaled(LeafVector stored, int i) {
            if (stored instanceof BytesVector numbers) {
                return bigInteger(numbers, i);
            }
            BigInteger value = BigInteger.valueOf(((LongVector) stored).getLong(i));
            return leaf.kind() == Annotation.Kind.UNSIGNED && value.signum() < 0
                    ? value.add(BigInteger.ONE.shiftLeft(leaf.width() * Byte.SIZE))
                    : value;
        }
    }
}
