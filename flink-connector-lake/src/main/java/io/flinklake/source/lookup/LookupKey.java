package io.flinklake.source.lookup;

import static java.util.Objects.requireNonNull;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueCollector;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.jspecify.annotations.Nullable;

/** The values that a lookup asks for. Flink does not compare them again, so every row that is found is checked. */
final class LookupKey {
    private final Columns columns;
    private final @Nullable Object[] values;
    private final int hash;
    private @Nullable Filter filter;

    /** The key's columns, with getters for the rows that the scan emits. */
    record Columns(List<ColumnRef> refs, List<RowData.FieldGetter> getters) {
        static Columns of(LookupSpec spec) {
            return new Columns(
                    spec.keyColumns(),
                    spec.keys().stream()
                            .map(at -> RowData.createFieldGetter(
                                    spec.scan().columns().get(at).type().copy(true), at))
                            .toList());
        }

        /** The hash of a row's key. */
        int hash(RowData row) {
            long hash = 0;
            for (RowData.FieldGetter getter : getters) {
                hash = LookupHash.add(hash, getter.getFieldOrNull(row));
            }
            return LookupHash.finish(hash);
        }
    }

    /** Copies the values, because Flink may reuse their memory for the next row. */
    LookupKey(Columns columns, GenericRowData key) {
        this.columns = columns;
        this.values = new Object[key.getArity()];
        for (int i = 0; i < values.length; i++) {
            Object value = key.getField(i);
            values[i] = value instanceof BinaryStringData text
                    ? text.copy()
                    : value instanceof byte[] bytes ? bytes.clone() : value;
        }
        this.hash = LookupHash.of(GenericRowData.of(values));
    }

    int hash() {
        return hash;
    }

    /** Whether the key has a NULL, and so matches no row. */
    boolean hasNull() {
        return Arrays.asList(values).contains(null);
    }

    /** Whether all matching rows have this key's {@link #hash}. */
    boolean hasReliableHash() {
        for (int i = 0; i < values.length; i++) {
            if (!LookupHash.isReliable(
                    requireNonNull(values[i]), columns.refs().get(i).type())) {
                return false;
            }
        }
        return true;
    }

    /** A filter that passes at least the rows which match this key. */
    Filter filter() {
        if (filter == null) {
            List<Filter> tests = new ArrayList<>();
            for (int i = 0; i < values.length; i++) {
                Object value = values[i];
                tests.add(
                        value == null ? Filter.none() : narrowTo(columns.refs().get(i), value));
            }
            filter = Filter.and(tests);
        }
        return filter;
    }

    boolean matches(RowData row) {
        for (int i = 0; i < values.length; i++) {
            if (!equal(values[i], columns.getters().get(i).getFieldOrNull(row))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof LookupKey that && Arrays.deepEquals(values, that.values);
    }

    @Override
    public int hashCode() {
        return hash;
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

    static double asDouble(Object number) {
        return number instanceof DecimalData decimal
                ? decimal.toBigDecimal().doubleValue()
                : ((Number) number).doubleValue();
    }
}
