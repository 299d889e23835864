package io.flinklake.retention;

import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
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

    /** Returns a total order. Ties are broken by the rows' bytes, so that the order of arrival never matters. */
    Comparator<Entry> comparator(RowType type) {
        Comparator<RowData> columns = columns(type);
        ToLongFunction<RowData> prefix =
                order.isEmpty() ? row -> 1 : order.get(0).prefix(type);
        return (a, b) -> {
            int result =
                    inTimeOrder ? Long.compare(a.time(), b.time()) : Long.compare(a.prefix(prefix), b.prefix(prefix));
            result = result != 0 ? result : columns.compare(a.row(), b.row());
            result = result != 0 ? result : Long.compare(a.time(), b.time());
            return result != 0 ? result : bytes(a.row(), b.row());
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

    private static int bytes(BinaryRowData a, BinaryRowData b) {
        return a.getSegments()[0].compare(
                b.getSegments()[0], a.getOffset(), b.getOffset(), a.getSizeInBytes(), b.getSizeInBytes());
    }
}
