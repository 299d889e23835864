package io.flinklake.retention;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Describes one sorted list that an operator holds for each key. A frozen row stays in it if any of the {@code keeps}
 * keeps it.
 *
 * @param inTimeOrder whether rows are sorted by time first, and only then by {@code order}
 */
public record RowList(boolean inTimeOrder, List<SortKey> order, List<Keep> keeps) implements Serializable {
    /** Describes the kept rows for EXPLAIN. */
    public String describe() {
        return keeps.isEmpty() ? "none" : keeps.stream().map(Keep::describe).collect(Collectors.joining(" and "));
    }

    /** Maps entries to numbers. An entry with a lower number sorts first, and {@link #tieBreaker} orders equal ones. */
    ToLongFunction<Entry> prefix(RowType type) {
        if (inTimeOrder) {
            return Entry::time;
        }
        ToLongFunction<RowData> column =
                order.isEmpty() ? row -> 0 : order.get(0).prefix(type);
        return entry -> column.applyAsLong(entry.row());
    }

    /** Returns a total order of entries with one prefix. It ends with the rows' bytes, so the order of arrival never matters. */
    Comparator<Entry> tieBreaker(RowType type) {
        Comparator<RowData> columns = columns(type);
        return (a, b) -> {
            int result = order.isEmpty() ? 0 : columns.compare(a.row(), b.row());
            result = result != 0 ? result : Long.compare(a.time(), b.time());
            return result != 0 ? result : Arrays.compareUnsigned(a.bytes(), b.bytes());
        };
    }

    Comparator<RowData> columns(RowType type) {
        List<Comparator<RowData>> keys =
                order.stream().map(key -> key.comparator(type)).toList();
        return (a, b) -> {
            int result = 0;
            for (int i = 0; result == 0 && i < keys.size(); i++) {
                result = keys.get(i).compare(a, b);
            }
            return result;
        };
    }

    String layout() {
        return inTimeOrder + " " + order.stream().map(SortKey::layout).toList() + " " + describe();
    }
}
