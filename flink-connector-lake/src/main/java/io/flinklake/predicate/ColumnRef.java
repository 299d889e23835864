package io.flinklake.predicate;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * A column of a table, or a field inside ROW columns.
 *
 * @param path the position in the table's row type, then in each nested row type
 * @param name the dotted name, for messages
 */
public record ColumnRef(List<Integer> path, String name, LogicalType type) implements Serializable {
    public ColumnRef {
        path = List.copyOf(path);
    }

    /** The field at a path in the table. Its type is nullable if the field or any enclosing ROW is. */
    public static ColumnRef of(RowType table, int... path) {
        LogicalType type = table;
        List<String> names = new ArrayList<>();
        boolean nullable = false;
        for (int position : path) {
            names.add(LogicalTypeChecks.getFieldNames(type).get(position));
            type = type.getChildren().get(position);
            nullable |= type.isNullable();
        }
        return new ColumnRef(Arrays.stream(path).boxed().toList(), String.join(".", names), type.copy(nullable));
    }

    public static List<ColumnRef> all(RowType table) {
        return IntStream.range(0, table.getFieldCount())
                .mapToObj(i -> of(table, i))
                .toList();
    }
}
