package io.flinklake.write.plan;

import io.flinklake.schema.BoundField;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.UUID;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.binary.BinaryStringDataUtil;
import org.apache.flink.table.types.logical.CharType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;

/** Reads the values of a PARTITION clause, which Flink hands over as text. */
final class StaticPartition {
    private StaticPartition() {}

    static Serializable parse(BoundField column, String text, ZoneId sessionZone) {
        Type type = column.stored().type();
        try {
            return switch (type.typeId()) {
                case STRING -> column.declared() instanceof CharType fixed ? pad(text, fixed.getLength()) : text;
                case BOOLEAN -> BinaryStringDataUtil.toBoolean(BinaryStringData.fromString(text));
                case INTEGER, LONG -> Long.valueOf(text.strip());
                case FLOAT, DOUBLE ->
                    column.declared().is(LogicalTypeRoot.FLOAT)
                            ? (double) Float.parseFloat(text)
                            : Double.parseDouble(text);
                case DECIMAL -> new BigDecimal(text).setScale(((Types.DecimalType) type).scale(), RoundingMode.HALF_UP);
                case DATE -> LocalDate.parse(text).toEpochDay();
                case TIME -> DateTimeUtil.microsFromTime(LocalTime.parse(text));
                case TIMESTAMP -> DateTimeUtil.microsFromTimestamptz(time(column, text, sessionZone));
                case TIMESTAMP_NANO -> DateTimeUtil.nanosFromTimestamptz(time(column, text, sessionZone));
                case UUID -> UUID.fromString(text);
                default -> throw new IllegalArgumentException("Flink passes on no value of this type");
            };
        } catch (IllegalArgumentException | DateTimeException | ArithmeticException | TableException e) {
            throw new ValidationException(
                    ("Invalid value '%s' for partition column '%s' of type %s. Use a literal of that type, or select the"
                                    + " value instead of naming it in PARTITION.")
                            .formatted(text, column.name(), column.declared().asSummaryString()),
                    e);
        }
    }

    private static String pad(String text, int length) {
        return text + " ".repeat(Math.max(0, length - text.codePointCount(0, text.length())));
    }

    private static OffsetDateTime time(BoundField column, String text, ZoneId sessionZone) {
        LocalDateTime local = text.contains(":")
                ? LocalDateTime.parse(text.replace(' ', 'T'))
                : LocalDate.parse(text).atStartOfDay();
        boolean instant = column.declared().is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
        return local.atZone(instant ? sessionZone : ZoneOffset.UTC).toOffsetDateTime();
    }
}
