package io.flinklake.parquet.convert;

import io.flinklake.parquet.decode.PageInput;
import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.math.BigInteger;
import java.time.Instant;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * Conversions of dates, times, timestamps and intervals. Digits beyond the declared precision are truncated toward the
 * past. No time zone is applied: an instant that is read as TIMESTAMP gives the time in UTC.
 */
final class Times {
    private static final long MILLIS_PER_DAY = 86_400_000;
    private static final long JULIAN_DAY_OF_1970 = 2_440_588;
    private static final int NANOS_PER_MILLI = 1_000_000;

    private Times() {}

    static @Nullable Conversion between(SchemaNode leaf, LogicalType type) {
        boolean isNumber = leaf.type() == PhysicalType.INT32 || leaf.type() == PhysicalType.INT64;
        int digits = leaf.annotation().scale();
        return switch (type.getTypeRoot()) {
            case DATE -> isDate(leaf) ? Conversion.IDENTITY : null;
            case TIME_WITHOUT_TIME_ZONE ->
                isNumber && leaf.kind() == Annotation.Kind.TIME ? rescale(digits, type) : null;
            case INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME ->
                leaf.kind() == Annotation.Kind.INTERVAL && leaf.width() == 12
                        ? stored -> intervals((BytesVector) stored, type)
                        : null;
            default -> {
                if (leaf.type() == PhysicalType.INT96) {
                    yield stored -> fromJulianDays((BytesVector) stored, type);
                } else if (isDate(leaf)) {
                    yield Rescale.of(1, MILLIS_PER_DAY, type).then(timestamps(3, type));
                }
                yield isNumber && leaf.kind() == Annotation.Kind.TIMESTAMP ? timestamps(digits, type) : null;
            }
        };
    }

    /** Reads a time of day as BIGINT microseconds, which is the only way to get the digits that Flink's TIME drops. */
    static @Nullable Conversion microsOfDay(SchemaNode leaf, LogicalType type) {
        int digits = leaf.annotation().scale();
        return leaf.type().isBytes() ? null : Rescale.of(digits > 6 ? 1000 : 1, digits < 6 ? 1000 : 1, type);
    }

    private static boolean isDate(SchemaNode leaf) {
        return leaf.type() == PhysicalType.INT32 && leaf.kind() == Annotation.Kind.DATE;
    }

    private static Conversion timestamps(int storedDigits, LogicalType type) {
        return SortableValues.areBytes(type) ? new ToNanos(storedDigits, type) : rescale(storedDigits, type);
    }

    private static Conversion rescale(int storedDigits, LogicalType type) {
        int kept = Math.min(storedDigits, SortableValues.timePrecision(type));
        return Rescale.of(
                Rescale.powerOfTen(storedDigits - kept), Rescale.powerOfTen(SortableValues.scale(type) - kept), type);
    }

    /** Converts INT96 timestamps, which hold the nanosecond of the day followed by the Julian day. */
    private static LeafVector fromJulianDays(BytesVector stored, LogicalType type) {
        int size = stored.size();
        int precision = LogicalTypeChecks.getPrecision(type);
        long step = Rescale.powerOfTen(9 - precision);
        LeafVector keys = SortableValues.areBytes(type)
                ? BytesVector.ofWidth(SortableValues.NANO_TIMESTAMP_BYTES, size)
                : LeafVector.constant(type, SortableValue.of(0), size);
        for (int i = 0; i < size; i++) {
            if (stored.isNullAt(i)) {
                continue;
            }
            long nanos = PageInput.longAt(stored.data(), stored.start(i));
            nanos -= Math.floorMod(nanos, step);
            long millis = startOfDay(stored, i) + Math.floorDiv(nanos, NANOS_PER_MILLI);
            int nanoOfMilli = Math.floorMod(nanos, NANOS_PER_MILLI);
            if (keys instanceof BytesVector bytes) {
                SortableValues.putNanoTimestamp(millis, nanoOfMilli, bytes.data(), bytes.start(i));
            } else if (precision <= 3) {
                ((LongVector) keys).values()[i] = millis;
            } else if (Math.abs(millis) < Long.MAX_VALUE / 1000) {
                ((LongVector) keys).values()[i] = millis * 1000 + nanoOfMilli / 1000;
            } else {
                throw ValueException.outOfRange(Instant.ofEpochMilli(millis), type);
            }
        }
        keys.addNullsOf(stored);
        return keys;
    }

    /** An INT96 value in milliseconds since 1970. */
    static long julianMillis(BytesVector stored, int i) {
        return startOfDay(stored, i) + Math.floorDiv(PageInput.longAt(stored.data(), stored.start(i)), NANOS_PER_MILLI);
    }

    private static long startOfDay(BytesVector stored, int i) {
        return (PageInput.intAt(stored.data(), stored.start(i) + Long.BYTES) - JULIAN_DAY_OF_1970) * MILLIS_PER_DAY;
    }

    /**
     * Converts Parquet's INTERVAL of months, days and milliseconds. A SQL interval holds either months or days and
     * milliseconds, so the other part must be zero.
     */
    private static LeafVector intervals(BytesVector stored, LogicalType type) {
        LongVector keys = (LongVector) LeafVector.constant(type, SortableValue.of(0), stored.size());
        boolean wantsMonths = type.is(LogicalTypeRoot.INTERVAL_YEAR_MONTH);
        for (int i = 0; i < stored.size(); i++) {
            if (stored.isNullAt(i)) {
                continue;
            }
            long months = PageInput.intAt(stored.data(), stored.start(i));
            long millis = PageInput.intAt(stored.data(), stored.start(i) + 4) * MILLIS_PER_DAY
                    + Integer.toUnsignedLong(PageInput.intAt(stored.data(), stored.start(i) + 8));
            if ((wantsMonths ? millis : months) != 0) {
                throw new ValueException("the interval of " + months + " months and " + millis + " ms is no " + type
                        + ". Leave the column out");
            }
            keys.values()[i] = wantsMonths ? months : millis;
        }
        keys.addNullsOf(stored);
        return keys;
    }

    private record ToNanos(int storedDigits, LogicalType type) implements Conversion {
        @Override
        public LeafVector apply(LeafVector stored) {
            long[] values = ((LongVector) stored).values();
            long perMilli = Rescale.powerOfTen(storedDigits - 3);
            long nanosPerUnit = NANOS_PER_MILLI / perMilli;
            long step = Rescale.powerOfTen(9 - LogicalTypeChecks.getPrecision(type));
            BytesVector keys = BytesVector.ofWidth(SortableValues.NANO_TIMESTAMP_BYTES, stored.size());
            for (int i = 0; i < stored.size(); i++) {
                long nanos = Math.floorMod(values[i], perMilli) * nanosPerUnit;
                SortableValues.putNanoTimestamp(
                        Math.floorDiv(values[i], perMilli), (int) (nanos - nanos % step), keys.data(), keys.start(i));
            }
            keys.addNullsOf(stored);
            return keys;
        }

        @Override
        public @Nullable SortableValue invert(SortableValue key) {
            return LogicalTypeChecks.getPrecision(type) < storedDigits
                    ? null
                    : SortableValue.of(SortableValues.toUnits(type, key)
                            .divide(BigInteger.TEN.pow(9 - storedDigits))
                            .longValue());
        }
    }
}
