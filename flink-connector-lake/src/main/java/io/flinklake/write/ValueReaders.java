package io.flinklake.write;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getScale;

import io.flinklake.write.ValueReader.Bytes;
import io.flinklake.write.ValueReader.OfDouble;
import io.flinklake.write.ValueReader.OfLong;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.iceberg.parquet.TypeToMessageType;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DecimalUtil;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.parquet.io.api.Binary;

/**
 * Creates the readers that convert a field's declared type to the stored type that it is bound to. The readers are not
 * thread-safe.
 */
final class ValueReaders {
    private static final int MILLIS_PRECISION = 3;
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private ValueReaders() {}

    static ValueReader of(InputField field) {
        if (field.isOmitted()) {
            Object value = field.stored().writeDefault();
            // A field without a default is always NULL, so its reader is never asked.
            if (value != null) {
                return constant(field.stored().type(), value);
            }
        }
        int at = field.position();
        return switch (field.stored().type().typeId()) {
            case BOOLEAN -> (OfLong) row -> row.getBoolean(at) ? 1 : 0;
            case INTEGER, LONG, DATE -> integer(field);
            case TIME ->
                field.declared().is(LogicalTypeRoot.BIGINT) ? integer(field) : (OfLong) row -> row.getInt(at) * 1000L;
            case TIMESTAMP -> timestamp(field, 1000);
            case TIMESTAMP_NANO -> timestamp(field, 1_000_000);
            case FLOAT, DOUBLE ->
                field.declared().is(LogicalTypeRoot.FLOAT)
                        ? (OfDouble) row -> row.getFloat(at)
                        : (OfDouble) row -> row.getDouble(at);
            case DECIMAL -> decimal(field, (Types.DecimalType) field.stored().type());
            case STRING -> new Text(at);
            case BINARY -> (Bytes) row -> Binary.fromReusedByteArray(row.getBinary(at));
            case FIXED -> fixed(field, ((Types.FixedType) field.stored().type()).length());
            case UUID -> field.declared().is(LogicalTypeFamily.CHARACTER_STRING) ? uuidText(field) : fixed(field, 16);
            case UNKNOWN ->
                (Bytes) row -> {
                    throw field.notNull();
                };
            default -> throw new IllegalArgumentException("Cannot write a value of " + field.stored());
        };
    }

    private static OfLong integer(InputField field) {
        int at = field.position();
        return switch (field.declared().getTypeRoot()) {
            case TINYINT -> row -> row.getByte(at);
            case SMALLINT -> row -> row.getShort(at);
            case BIGINT -> row -> row.getLong(at);
            default -> row -> row.getInt(at);
        };
    }

    private static OfLong timestamp(InputField field, long unitsPerMilli) {
        int at = field.position();
        int precision = getPrecision(field.declared());
        int nanosPerUnit = (int) (1_000_000 / unitsPerMilli);
        return row -> {
            TimestampData time = row.getTimestamp(at, precision);
            // At a precision of 3 or less, Flink drops any sub-millisecond digits when it serializes the row. Always
            // ignore them, so that the value is the same whether or not the row was serialized.
            long fraction = precision <= MILLIS_PRECISION ? 0 : time.getNanoOfMillisecond() / nanosPerUnit;
            try {
                return Math.addExact(Math.multiplyExact(time.getMillisecond(), unitsPerMilli), fraction);
            } catch (ArithmeticException e) {
                throw field.badValue(
                        time,
                        "it is outside the range of %s. Nanoseconds reach from 1677 to 2262; use precision 6."
                                .formatted(field.stored().type()));
            }
        };
    }

    private static ValueReader decimal(InputField field, Types.DecimalType stored) {
        int at = field.position();
        int precision = getPrecision(field.declared());
        int scale = getScale(field.declared());
        if (isShort(stored)) {
            long factor = BigInteger.TEN.pow(stored.scale() - scale).longValueExact();
            return (OfLong) row -> row.getDecimal(at, precision, scale).toUnscaledLong() * factor;
        }
        byte[] buffer = new byte[TypeUtil.decimalRequiredBytes(stored.precision())];
        return (Bytes)
                row -> unscaled(stored, row.getDecimal(at, precision, scale).toBigDecimal(), buffer);
    }

    private static boolean isShort(Types.DecimalType type) {
        return type.precision() <= TypeToMessageType.DECIMAL_INT64_MAX_DIGITS;
    }

    private static Binary unscaled(Types.DecimalType type, BigDecimal value, byte[] buffer) {
        return Binary.fromReusedByteArray(DecimalUtil.toReusedFixLengthBytes(
                type.precision(), type.scale(), value.setScale(type.scale()), buffer));
    }

    private static Bytes fixed(InputField field, int length) {
        return row -> {
            byte[] value = row.getBinary(field.position());
            if (value.length != length) {
                throw field.badValue(
                        value.length + " bytes",
                        "it holds exactly %s. Cast the value to BINARY(%<s).".formatted(length));
            }
            return Binary.fromReusedByteArray(value);
        };
    }

    private static Bytes uuidText(InputField field) {
        return row -> {
            String text = row.getString(field.position()).toString();
            if (!UUID_TEXT.matcher(text).matches()) {
                throw field.badValue("'" + text + "'", "it holds UUIDs. Use 8-4-4-4-12 hexadecimal digits.");
            }
            return Binary.fromConstantByteArray(UUIDUtil.convert(UUID.fromString(text)));
        };
    }

    private static ValueReader constant(Type type, Object value) {
        if (type instanceof Types.DecimalType decimal && isShort(decimal)) {
            long unscaled = ((BigDecimal) value)
                    .setScale(decimal.scale())
                    .unscaledValue()
                    .longValueExact();
            return (OfLong) row -> unscaled;
        }
        if (value instanceof Boolean flag) {
            return (OfLong) row -> flag ? 1 : 0;
        }
        if (value instanceof Integer || value instanceof Long) {
            return (OfLong) row -> ((Number) value).longValue();
        }
        if (value instanceof Float || value instanceof Double) {
            return (OfDouble) row -> ((Number) value).doubleValue();
        }
        Binary bytes = type instanceof Types.DecimalType decimal
                ? unscaled(decimal, (BigDecimal) value, new byte[TypeUtil.decimalRequiredBytes(decimal.precision())])
                : Binary.fromConstantByteArray(ByteBuffers.toByteArray(Conversions.toByteBuffer(type, value)));
        return (Bytes) row -> bytes;
    }

    /** Copies a string's bytes into one buffer, as they may lie off the heap or across segments. */
    private static final class Text implements Bytes {
        private final int position;
        private byte[] buffer = new byte[0];

        Text(int position) {
            this.position = position;
        }

        @Override
        public Binary read(RowData row) {
            BinaryStringData text = (BinaryStringData) row.getString(position);
            int length = text.getSizeInBytes();
            if (length > buffer.length) {
                buffer = new byte[Math.max(length, 2 * buffer.length)];
            }
            BinarySegmentUtils.copyToBytes(text.getSegments(), text.getOffset(), buffer, 0, length);
            return Binary.fromReusedByteArray(buffer, 0, length);
        }
    }
}
