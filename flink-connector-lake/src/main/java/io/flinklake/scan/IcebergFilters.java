package io.flinklake.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.parquet.column.Field;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.file.IcebergFields;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Turns a filter into an Iceberg expression, by which Iceberg prunes manifests and partitions of any transform. The
 * expression passes at least the rows that the filter passes. It contains no negation, since Iceberg's logic is
 * two-valued, unlike SQL's.
 */
final class IcebergFilters {
    /** Beyond this many values Iceberg no longer prunes by an IN list, and one range around them all does better. */
    private static final int MAX_RANGES = 200;

    private final Field table;
    private final IcebergFields fields;
    private final Schema current;
    private final Schema scanned;

    IcebergFilters(Field table, IcebergFields fields, Schema current, Schema scanned) {
        this.fields = fields;
        this.table = table;
        this.current = current;
        this.scanned = scanned;
    }

    Expression convert(Filter filter) {
        if (filter instanceof Filter.In in) {
            return convert(in);
        }
        return join(filter.parts().stream().map(this::convert).toList(), filter instanceof Filter.And);
    }

    private static Expression join(List<Expression> parts, boolean isAnd) {
        if (parts.size() <= 1) {
            return !parts.isEmpty() ? parts.get(0) : isAnd ? Expressions.alwaysTrue() : Expressions.alwaysFalse();
        }
        Expression left = join(parts.subList(0, parts.size() / 2), isAnd);
        Expression right = join(parts.subList(parts.size() / 2, parts.size()), isAnd);
        return isAnd ? Expressions.and(left, right) : Expressions.or(left, right);
    }

    private Expression convert(Filter.In in) {
        int id = table.at(in.column().path()).id();
        String name = scanned.findColumnName(id);
        // Iceberg binds by name, to either the current or the scanned schema, so the column must be the same in both.
        // It also assumes that a required field is never NULL, even inside a NULL struct.
        if (name == null
                || !fields.trustsBounds(id)
                || !name.equals(current.findColumnName(id))
                || !scanned.findType(id).equals(current.findType(id))
                || (in.matchesNull() && in.column().path().size() > 1)) {
            return Expressions.alwaysTrue();
        }
        Column column = new Column(name, scanned.findType(id), in.column().type());
        Expression values = column.isIn(in.values());
        return in.matchesNull() ? Expressions.or(Expressions.isNull(name), values) : values;
    }

    private record Column(String name, Type stored, LogicalType declared) {
        Expression isIn(ValueSet values) {
            List<SortableValue> points = isExact() ? values.points(Integer.MAX_VALUE >> 16) : null;
            List<ValueSet.Range> ranges = values.ranges();
            if (ranges.isEmpty()) {
                return Expressions.alwaysFalse();
            }
            Expression span =
                    within(ranges.get(0).from(), ranges.get(ranges.size() - 1).until());
            if (points != null) {
                List<Object> literals = points.stream()
                        .map(this::value)
                        .filter(Objects::nonNull)
                        .toList();
                // An IN list also prunes bucket partitions, which a range cannot.
                return literals.size() == points.size() ? Expressions.and(span, Expressions.in(name, literals)) : span;
            }
            return ranges.size() > MAX_RANGES
                    ? span
                    : join(
                            ranges.stream()
                                    .map(range -> within(range.from(), range.until()))
                                    .toList(),
                            false);
        }

        /**
         * Whether each declared value corresponds to one stored value. A time that is read with less precision
         * corresponds to all the stored values that truncate to it.
         */
        private boolean isExact() {
            return !declared.isAnyOf(LogicalTypeFamily.TIME, LogicalTypeFamily.TIMESTAMP)
                    || SortableValues.timePrecision(declared) >= storedScale();
        }

        private Expression within(@Nullable SortableValue from, @Nullable SortableValue until) {
            Expression range = Expressions.notNull(name);
            Object lower = from == null ? null : value(from);
            if (lower != null) {
                range = Expressions.and(range, Expressions.greaterThanOrEqual(name, lower));
            }
            Object upper = until == null ? null : upperValue(until);
            return upper == null ? range : Expressions.and(range, Expressions.lessThanOrEqual(name, upper));
        }

        /** An inclusive upper bound, in the stored type, for all values that read as less than {@code until}. */
        private @Nullable Object upperValue(SortableValue until) {
            if (!hasUnits()) {
                return value(until);
            }
            BigDecimal end = new BigDecimal(SortableValues.toUnits(declared, until), SortableValues.scale(declared));
            if (!isExact()) {
                end = end.setScale(SortableValues.timePrecision(declared), RoundingMode.CEILING);
            }
            // The successor of a byte string is that string plus a zero byte, which decodes to the same number. The end
            // must therefore be treated as inclusive.
            boolean includesEnd = until instanceof SortableValue.OfBytes;
            end = includesEnd && !isExact()
                    ? end.add(BigDecimal.ONE.movePointLeft(SortableValues.timePrecision(declared)))
                    : end;
            BigInteger units = end.setScale(storedScale(), RoundingMode.CEILING).unscaledValue();
            return number(includesEnd ? units : units.subtract(BigInteger.ONE));
        }

        /**
         * Converts a sortable value to the stored type, rounding down. Returns null if there is no Iceberg literal that
         * Iceberg would order as we do.
         */
        private @Nullable Object value(SortableValue key) {
            if (hasUnits()) {
                BigDecimal value =
                        new BigDecimal(SortableValues.toUnits(declared, key), SortableValues.scale(declared));
                return number(value.setScale(storedScale(), RoundingMode.FLOOR).unscaledValue());
            }
            return switch (stored.typeId()) {
                case BOOLEAN -> (key.asLong() == 0 || key.asLong() == 1) ? Boolean.valueOf(key.asLong() == 1) : null;
                case STRING -> text(key.asBytes());
                case BINARY -> ByteBuffer.wrap(key.asBytes());
                default -> null;
            };
        }

        private boolean hasUnits() {
            return declared.isAnyOf(LogicalTypeFamily.EXACT_NUMERIC, LogicalTypeFamily.DATETIME);
        }

        private int storedScale() {
            return switch (stored.typeId()) {
                case DECIMAL -> ((Types.DecimalType) stored).scale();
                // A time that is declared as BIGINT is already in the stored unit, microseconds.
                case TIME -> declared.is(LogicalTypeRoot.BIGINT) ? 0 : 6;
                case TIMESTAMP -> 6;
                case TIMESTAMP_NANO -> 9;
                default -> 0;
            };
        }

        /** The Iceberg literal for a number of stored units; null near the type's limits, where transforms overflow. */
        private @Nullable Object number(BigInteger units) {
            return switch (stored.typeId()) {
                case DECIMAL -> new BigDecimal(units, storedScale());
                case INTEGER, DATE -> units.bitLength() < 30 ? Integer.valueOf(units.intValue()) : null;
                case LONG, TIME, TIMESTAMP -> units.bitLength() < 62 ? Long.valueOf(units.longValue()) : null;
                case TIMESTAMP_NANO -> units.bitLength() < 63 ? nanoText(units.longValue()) : null;
                default -> null;
            };
        }

        /** Formats a nanosecond timestamp as text, because Iceberg would read a numeric literal as microseconds. */
        private String nanoText(long nanos) {
            Instant time = Instant.EPOCH.plusNanos(nanos);
            return ((Types.TimestampNanoType) stored).shouldAdjustToUTC()
                    ? time.toString()
                    : LocalDateTime.ofInstant(time, ZoneOffset.UTC).toString();
        }

        private static @Nullable String text(byte[] bytes) {
            try {
                return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            } catch (CharacterCodingException e) {
                return null;
            }
        }
    }
}
