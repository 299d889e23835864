package io.flinklake.source.lookup;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueCollector;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.jspecify.annotations.Nullable;

/** The values that a lookup asks for. Flink does not compare them again, so every row that is found is checked. */
final class LookupKey {
    private final List<@Nullable Object> values = new ArrayList<>();
    private final List<RowData.FieldGetter> getters = new ArrayList<>();
    private final Filter filter;

    LookupKey(LookupSpec spec, GenericRowData key) {
        List<Filter> tests = new ArrayList<>();
        for (int i = 0; i < key.getArity(); i++) {
            ColumnRef column = spec.scan().columns().get(spec.keys().get(i));
            Object value = key.getField(i);
            values.add(value);
            getters.add(RowData.createFieldGetter(
                    column.type().copy(true), spec.keys().get(i)));
            tests.add(value == null ? Filter.none() : narrowTo(column, value));
        }
        this.filter = Filter.and(tests);
    }

    /** A filter that passes at least the rows which match this key. */
    Filter filter() {
        return filter;
    }

    boolean matches(RowData row) {
        for (int i = 0; i < values.size(); i++) {
            if (!equal(values.get(i), getters.get(i).getFieldOrNull(row))) {
                return false;
            }
        }
        return true;
    }

    /**
     * Builds the filter for one key column. A constant in the join's condition arrives in its own type, such as INT for
     * a BIGINT column, so numbers need a conversion.
     */
    private static Filter narrowTo(ColumnRef column, Object value) {
        BigDecimal number = column.type().is(LogicalTypeFamily.EXACT_NUMERIC) ? exactNumber(value) : null;
        if (number != null) {
            return Comparison.EQUAL.of(column, number).whenTrue();
        }
        if (column.type().is(LogicalTypeFamily.NUMERIC)) {
            return Filter.all();
        }
        ValueCollector collector = new ValueCollector(column, column.type(), 0);
        collector.add(GenericRowData.of(value));
        return collector.filter();
    }

    private static boolean equal(@Nullable Object wanted, @Nullable Object found) {
        if (wanted == null || found == null || wanted.getClass() == found.getClass()) {
            return wanted != null && Objects.deepEquals(wanted, found);
        }
        BigDecimal first = exactNumber(wanted);
        BigDecimal second = exactNumber(found);
        return (first != null && second != null) ? first.compareTo(second) == 0 : asDouble(wanted) == asDouble(found);
    }

    private static @Nullable BigDecimal exactNumber(Object value) {
        if (value instanceof DecimalData decimal) {
            return decimal.toBigDecimal();
        }
        return value instanceof Number number && !(value instanceof Float || value instanceof Double)
                ? BigDecimal.valueOf(number.longValue())
                : null;
    }

    private static double asDouble(Object number) {
        return number instanceof DecimalData decimal
                ? decimal.toBigDecimal().doubleValue()
                : ((Number) number).doubleValue();
    }
}
