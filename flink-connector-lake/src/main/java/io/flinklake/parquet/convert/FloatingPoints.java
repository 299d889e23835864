package io.flinklake.parquet.convert;

import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Floating-point numbers of any width, and integers, read as a FLOAT or DOUBLE that holds them exactly. */
final class FloatingPoints {
    private FloatingPoints() {}

    static @Nullable Conversion between(SchemaNode leaf, LogicalType type) {
        boolean toDouble = type.is(LogicalTypeRoot.DOUBLE);
        if (leaf.type() == PhysicalType.DOUBLE) {
            return toDouble ? new Doubles() : null;
        }
        if (leaf.type() == PhysicalType.FLOAT) {
            return new Floats(toDouble);
        }
        if (leaf.kind() == Annotation.Kind.FLOAT16 && leaf.width() == 2) {
            Conversion toFloatBits = FloatingPoints::widenHalves;
            return toFloatBits.then(new Floats(toDouble));
        }
        if (toDouble && ExactNumbers.isInteger(leaf)) {
            return ExactNumbers.toLong(leaf, type).then(stored -> integersToDoubles((LongVector) stored, type));
        }
        return null;
    }

    private static LeafVector integersToDoubles(LongVector integers, LogicalType type) {
        long[] values = integers.values();
        for (int i = 0; i < integers.size(); i++) {
            double rounded = (double) values[i];
            if ((long) rounded != values[i] || values[i] == Long.MAX_VALUE) {
                throw ValueException.outOfRange(values[i], type);
            }
            values[i] = SortableValues.ofDouble(rounded);
        }
        return integers;
    }

    private static LeafVector widenHalves(LeafVector stored) {
        BytesVector halves = (BytesVector) stored;
        LongVector floats = new LongVector(halves.size());
        floats.extend(halves.size());
        for (int i = 0; i < halves.size(); i++) {
            if (!halves.isNullAt(i)) {
                int high = halves.data()[halves.start(i) + 1];
                int exponent = (high >> 2) & 0x1f;
                int fraction = (high & 3) << Byte.SIZE | (halves.data()[halves.start(i)] & 0xff);
                float size =
                        switch (exponent) {
                            case 0 -> Math.scalb((float) fraction, -24);
                            case 0x1f -> fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
                            default -> Math.scalb((float) (fraction | 0x400), exponent - 25);
                        };
                floats.values()[i] = Float.floatToIntBits(high < 0 ? -size : size);
            }
        }
        floats.addNullsOf(halves);
        return floats;
    }

    private static final class Doubles implements Conversion {
        @Override
        public LeafVector apply(LeafVector stored) {
            long[] values = ((LongVector) stored).values();
            for (int i = 0, size = stored.size(); i < size; i++) {
                values[i] = SortableValues.ofDouble(Double.longBitsToDouble(values[i]));
            }
            return stored;
        }

        @Override
        public @Nullable SortableValue invert(SortableValue key) {
            double value = SortableValues.toDouble(key.asLong());
            return Double.isNaN(value) ? null : SortableValue.of(Double.doubleToLongBits(value));
        }
    }

    private record Floats(boolean toDouble) implements Conversion {
        @Override
        public LeafVector apply(LeafVector stored) {
            long[] values = ((LongVector) stored).values();
            for (int i = 0, size = stored.size(); i < size; i++) {
                float value = Float.intBitsToFloat((int) values[i]);
                values[i] = toDouble ? SortableValues.ofDouble(value) : SortableValues.ofFloat(value);
            }
            return stored;
        }

        @Override
        public @Nullable SortableValue invert(SortableValue key) {
            float value =
                    toDouble ? (float) SortableValues.toDouble(key.asLong()) : SortableValues.toFloat(key.asLong());
            return Float.isNaN(value) ? null : SortableValue.of(Float.floatToIntBits(value));
        }
    }
}
