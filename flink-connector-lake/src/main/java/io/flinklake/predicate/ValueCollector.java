package io.flinklake.predicate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.value.SortableValue;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Collects the values that a column will be compared with, and builds a filter that passes at least the rows equal to
 * one of them. Beyond a limit it keeps only the range from minimum to maximum, which bounds its memory.
 */
public final class ValueCollector {
    private static final int MAX_VALUES = 250_000;

    private final ColumnRef column;
    private final LogicalType valueType;
    private final RowData.FieldGetter getter;
    private final List<SortableValue> keys = new ArrayList<>();
    private boolean onlySpan;
    private boolean sawNull;
    private boolean givenUp;

    /** Creates a collector for the field at {@code position} of each added row, whose type is {@code valueType}. */
    public ValueCollector(ColumnRef column, LogicalType valueType, int position) {
        this.column = column;
        this.valueType = valueType;
        this.getter = RowData.createFieldGetter(valueType.copy(true), position);
    }

    public void add(RowData row) {
        Object value = givenUp ? null : getter.getFieldOrNull(row);
        if (value == null) {
            sawNull = true;
            return;
        }
        Condition equal = Comparison.EQUAL.of(column, asLiteral(value, valueType));
        List<SortableValue> found =
                equal.whenTrue() instanceof Filter.In in ? in.values().points(1) : List.of();
        if (!equal.exact() || found == null) {
            givenUp = true;
            return;
        }
        keys.addAll(found);
        if (keys.size() > MAX_VALUES) {
            List<SortableValue> ends = List.of(Collections.min(keys), Collections.max(keys));
            keys.clear();
            keys.addAll(ends);
            onlySpan = true;
        }
    }

    /** The filter for the values so far. It passes NULL if one of them was NULL, as null-safe joins match NULLs. */
    public Filter filter() {
        if (givenUp) {
            return Filter.all();
        }
        ValueSet values = onlySpan ? ValueSet.between(Collections.min(keys), Collections.max(keys)) : ValueSet.of(keys);
        return Filter.or(List.of(Filter.in(column, values), sawNull ? Filter.isNull(column) : Filter.none()));
    }

    /** Converts a column's value from Flink's internal form to a sortable value. Not for floating-point columns. */
    public static SortableValue toSortableValue(ColumnRef column, Object value) {
        if (value instanceof StringData text) {
            return SortableValue.of(text.toBytes());
        }
        Filter equal =
                Comparison.EQUAL.of(column, asLiteral(value, column.type())).whenTrue();
        List<SortableValue> found = equal instanceof Filter.In in ? in.values().points(1) : null;
        if (found == null || found.isEmpty()) {
            throw new IllegalArgumentException("Invalid value %s for the type %s".formatted(value, column.type()));
        }
        return found.get(0);
    }

    private static Object asLiteral(Object value, LogicalType valueType) {
        return switch (valueType.getTypeRoot()) {
            case CHAR, VARCHAR -> {
                // Invalid UTF-8 would not survive decoding, so it stays a StringData, which compares as opaque.
                byte[] bytes = ((StringData) value).toBytes();
                String text = new String(bytes, UTF_8);
                yield Arrays.equals(text.getBytes(UTF_8), bytes) ? text : value;
            }
            case BINARY, VARBINARY -> ((byte[]) value).clone();
            case DECIMAL -> ((DecimalData) value).toBigDecimal();
            case DATE -> LocalDate.ofEpochDay((Integer) value);
            case TIME_WITHOUT_TIME_ZONE -> LocalTime.ofNanoOfDay((Integer) value * 1_000_000L);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> ((TimestampData) value).toLocalDateTime();
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> ((TimestampData) value).toInstant();
            default -> value;
        };
    }
}
