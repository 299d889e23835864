package io.flinklake.table;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * Checks whether a value fits the target type of a cast. Flink's cast does not fail if it does not: it turns a decimal
 * that is too large into NULL, wraps an integer around, and truncates a string. Rounding a fraction and dropping
 * trailing spaces count as fitting, as in standard SQL.
 */
public final class ValueRange {
    private static final int SHOWN_CHARACTERS = 40;

    private ValueRange() {}

    /** Whether the first type has values that do not fit the second. */
    public static boolean mayExceed(LogicalType given, LogicalType wanted) {
        if (given.is(LogicalTypeFamily.NUMERIC) && wanted.is(LogicalTypeFamily.EXACT_NUMERIC)) {
            return !given.is(LogicalTypeFamily.EXACT_NUMERIC) || !fits(greatest(given), wanted);
        } else if (haveLengths(given, wanted)) {
            return LogicalTypeChecks.getLength(given) > LogicalTypeChecks.getLength(wanted);
        } else if (given.is(LogicalTypeRoot.DOUBLE)) {
            return wanted.is(LogicalTypeRoot.FLOAT);
        }
        List<LogicalType> parts = given.getChildren();
        return parts.size() == wanted.getChildren().size()
                && IntStream.range(0, parts.size())
                        .anyMatch(i ->
                                mayExceed(parts.get(i), wanted.getChildren().get(i)));
    }

    /** Whether a number is in the range of an integer or decimal type. */
    public static boolean fits(BigDecimal number, LogicalType type) {
        if (type.is(LogicalTypeRoot.DECIMAL)) {
            return number.setScale(LogicalTypeChecks.getScale(type), RoundingMode.HALF_UP)
                            .precision()
                    <= LogicalTypeChecks.getPrecision(type);
        }
        return number.toBigInteger().bitLength() < bits(type);
    }

    /**
     * Describes the first part of a value that does not fit, if any. The value is in Flink's internal representation.
     */
    static Optional<String> excess(@Nullable Object value, LogicalType given, LogicalType wanted) {
        if (value == null) {
            return Optional.empty();
        } else if (value instanceof RowData row) {
            return first(IntStream.range(0, row.getArity()).mapToObj(i -> {
                LogicalType field = given.getChildren().get(i);
                Object part = RowData.createFieldGetter(field.copy(true), i).getFieldOrNull(row);
                return excess(part, field, wanted.getChildren().get(i));
            }));
        } else if (value instanceof ArrayData array) {
            return excessAmong(array, given, wanted, 0);
        } else if (value instanceof MapData map) {
            Optional<String> key = excessAmong(map.keyArray(), given, wanted, 0);
            return key.isPresent() || !given.is(LogicalTypeRoot.MAP)
                    ? key
                    : excessAmong(map.valueArray(), given, wanted, 1);
        }
        return Optional.ofNullable(scalarExcess(value, given, wanted))
                .map(shown -> shown + " does not fit " + wanted.copy(true).asSummaryString());
    }

    private static @Nullable String scalarExcess(Object value, LogicalType given, LogicalType wanted) {
        if (haveLengths(given, wanted)) {
            int most = LogicalTypeChecks.getLength(wanted);
            if (value instanceof byte[] bytes) {
                return bytes.length > most ? "a value of " + bytes.length + " bytes" : null;
            }
            String text = value.toString();
            if (text.codePoints().skip(most).allMatch(character -> character == ' ')) {
                return null;
            }
            return "'" + (text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text) + "'";
        }
        boolean fits = true;
        if (value instanceof DecimalData decimal && wanted.is(LogicalTypeFamily.EXACT_NUMERIC)) {
            fits = fits(decimal.toBigDecimal(), wanted);
        } else if (value instanceof Number number && wanted.is(LogicalTypeFamily.EXACT_NUMERIC)) {
            fits = Double.isFinite(number.doubleValue()) && fits(new BigDecimal(number.toString()), wanted);
        } else if (value instanceof Double number && wanted.is(LogicalTypeRoot.FLOAT)) {
            fits = Float.isFinite(number.floatValue()) || !Double.isFinite(number);
        }
        return fits ? null : value.toString();
    }

    private static Optional<String> excessAmong(ArrayData elements, LogicalType given, LogicalType wanted, int child) {
        LogicalType element = given.getChildren().get(child);
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(element.copy(true));
        return first(IntStream.range(0, elements.size())
                .mapToObj(i -> excess(
                        getter.getElementOrNull(elements, i),
                        element,
                        wanted.getChildren().get(child))));
    }

    private static Optional<String> first(Stream<Optional<String>> findings) {
        return findings.flatMap(Optional::stream).findFirst();
    }

    private static boolean haveLengths(LogicalType given, LogicalType wanted) {
        return (given.is(LogicalTypeFamily.CHARACTER_STRING) && wanted.is(LogicalTypeFamily.CHARACTER_STRING))
                || (given.is(LogicalTypeFamily.BINARY_STRING) && wanted.is(LogicalTypeFamily.BINARY_STRING));
    }

    private static BigDecimal greatest(LogicalType exact) {
        return exact.is(LogicalTypeRoot.DECIMAL)
                ? BigDecimal.TEN
                        .pow(LogicalTypeChecks.getPrecision(exact))
                        .subtract(BigDecimal.ONE)
                        .movePointLeft(LogicalTypeChecks.getScale(exact))
                : BigDecimal.valueOf(Long.MAX_VALUE >> (Long.SIZE - bits(exact)));
    }

    private static int bits(LogicalType integer) {
        return switch (integer.getTypeRoot()) {
            case TINYINT -> Byte.SIZE;
            case SMALLINT -> Short.SIZE;
            case INTEGER -> Integer.SIZE;
            default -> Long.SIZE;
        };
    }
}
