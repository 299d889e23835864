package io.flinklake.value;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * The {@link SortableValue} form of each SQL type. Filters, bounds and column vectors all use it, so a value is tested
 * in exactly the form in which Flink then receives it.
 *
 * <pre>
 * BOOLEAN, integers, DATE, TIME, INTERVAL   long: Flink's internal number
 * DECIMAL up to 18 digits                   long: the unscaled value
 * TIMESTAMP(0..3), TIMESTAMP(4..6)          long: milliseconds, microseconds
 * FLOAT, DOUBLE                             long: the bits, reordered so that -0.0 &lt; 0.0 and NaN is greatest
 * strings, binary strings                   bytes: UTF-8, or as they are
 * wider DECIMAL                             bytes: 16, big-endian, sign bit flipped
 * TIMESTAMP(7..9)                           bytes: 8 of milliseconds likewise, then 4 of nanoseconds
 * </pre>
 */
public final class SortableValues {
    public static final int WIDE_DECIMAL_BYTES = 16;
    public static final int NANO_TIMESTAMP_BYTES = 12;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private SortableValues() {}

    /** Whether values of the type have a sortable form. */
    public static boolean isSupported(LogicalType type) {
        return type.is(LogicalTypeFamily.PREDEFINED) && !type.is(LogicalTypeRoot.TIMESTAMP_WITH_TIME_ZONE);
    }

    public static boolean areBytes(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR, BINARY, VARBINARY -> true;
            case DECIMAL -> !DecimalData.isCompact(LogicalTypeChecks.getPrecision(type));
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                LogicalTypeChecks.getPrecision(type) > 6;
            default -> false;
        };
    }

    /** The unit of a timestamp's sortable form at this precision, in fractional digits of a second: 3, 6 or 9. */
    public static int timestampDigits(int precision) {
        return precision <= 3 ? 3 : precision <= 6 ? 6 : 9;
    }

    /** The sortable value of NaN, or null if the type has no NaN. */
    public static @Nullable SortableValue nan(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case FLOAT -> SortableValue.of(ofFloat(Float.NaN));
            case DOUBLE -> SortableValue.of(ofDouble(Double.NaN));
            default -> null;
        };
    }

    public static long ofDouble(double value) {
        long bits = Double.doubleToLongBits(value);
        return bits ^ ((bits >> 63) >>> 1);
    }

    public static double toDouble(long key) {
        return Double.longBitsToDouble(key ^ ((key >> 63) >>> 1));
    }

    public static long ofFloat(float value) {
        int bits = Float.floatToIntBits(value);
        return bits ^ ((bits >> 31) >>> 1);
    }

    public static float toFloat(long key) {
        int bits = (int) key;
        return Float.intBitsToFloat(bits ^ ((bits >> 31) >>> 1));
    }

    /** Writes the sortable form of a big-endian two's complement number of at most 16 bytes. */
    public static void putWideDecimal(byte[] number, int from, int length, byte[] key, int at) {
        int padding = WIDE_DECIMAL_BYTES - length;
        Arrays.fill(key, at, at + padding, length > 0 && number[from] < 0 ? (byte) -1 : 0);
        System.arraycopy(number, from, key, at + padding, length);
        key[at] ^= Byte.MIN_VALUE;
    }

    /** The sortable value of an unscaled decimal that fits in 128 bits. */
    public static SortableValue ofWideDecimal(BigInteger unscaled) {
        byte[] number = unscaled.toByteArray();
        byte[] key = new byte[WIDE_DECIMAL_BYTES];
        putWideDecimal(number, 0, number.length, key, 0);
        return SortableValue.of(key);
    }

    public static BigInteger toWideDecimal(byte[] key, int at) {
        byte[] number = Arrays.copyOfRange(key, at, at + WIDE_DECIMAL_BYTES);
        number[0] ^= Byte.MIN_VALUE;
        return new BigInteger(number);
    }

    public static void putNanoTimestamp(long millis, int nanoOfMilli, byte[] key, int at) {
        LONGS.set(key, at, millis ^ Long.MIN_VALUE);
        INTS.set(key, at + Long.BYTES, nanoOfMilli);
    }

    public static TimestampData toNanoTimestamp(byte[] key, int at) {
        return TimestampData.fromEpochMillis(
                (long) LONGS.get(key, at) ^ Long.MIN_VALUE, (int) INTS.get(key, at + Long.BYTES));
    }

    /**
     * The unit of the sortable form of an exact number or a time, in digits after the decimal point. For a decimal that
     * is its scale, and for a time or timestamp the fractional digits of a second.
     */
    public static int scale(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case DECIMAL -> LogicalTypeChecks.getScale(type);
            case TIME_WITHOUT_TIME_ZONE -> 3;
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                timestampDigits(LogicalTypeChecks.getPrecision(type));
            default -> 0;
        };
    }

    /**
     * The fractional digits of a second that a time or timestamp keeps. Flink declares every TIME as TIME(0), yet keeps
     * its milliseconds.
     */
    public static int timePrecision(LogicalType type) {
        return type.is(LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE) ? 3 : LogicalTypeChecks.getPrecision(type);
    }

    /**
     * The sortable value of an exact number or a time that is given in units of {@link #scale}. Returns null if the
     * number is outside the range of the sortable form.
     */
    public static @Nullable SortableValue ofUnits(LogicalType type, BigInteger units) {
        if (!areBytes(type)) {
            return units.bitLength() < Long.SIZE ? SortableValue.of(units.longValue()) : null;
        }
        if (type.is(LogicalTypeRoot.DECIMAL)) {
            return units.bitLength() < WIDE_DECIMAL_BYTES * Byte.SIZE ? ofWideDecimal(units) : null;
        }
        BigInteger perMilli = BigInteger.valueOf(1_000_000);
        BigInteger nanos = units.mod(perMilli);
        BigInteger millis = units.subtract(nanos).divide(perMilli);
        if (millis.bitLength() >= Long.SIZE) {
            return null;
        }
        byte[] key = new byte[NANO_TIMESTAMP_BYTES];
        putNanoTimestamp(millis.longValue(), nanos.intValue(), key, 0);
        return SortableValue.of(key);
    }

    /** The inverse of {@link #ofUnits}. */
    public static BigInteger toUnits(LogicalType type, SortableValue key) {
        if (!areBytes(type)) {
            return BigInteger.valueOf(key.asLong());
        }
        if (type.is(LogicalTypeRoot.DECIMAL)) {
            return toWideDecimal(key.asBytes(), 0);
        }
        TimestampData time = toNanoTimestamp(key.asBytes(), 0);
        return BigInteger.valueOf(time.getMillisecond())
                .multiply(BigInteger.valueOf(1_000_000))
                .add(BigInteger.valueOf(time.getNanoOfMillisecond()));
    }
}
