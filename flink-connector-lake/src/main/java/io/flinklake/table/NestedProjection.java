package io.flinklake.table;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Decides whether nested projection push-down is safe for a table. If it is not, the scan reads ROW columns whole. */
final class NestedProjection {
    private NestedProjection() {}

    /** @param columnNames the names of all the DDL's columns, including computed and metadata columns */
    static boolean isSafe(RowType stored, List<String> columnNames) {
        Set<String> names = new HashSet<>(columnNames);
        return stored.getFields().stream()
                .allMatch(column ->
                        keepsNulls(column.getType()) && addFieldNames(column.getName(), column.getType(), names));
    }

    /**
     * Whether projecting a nested field preserves its NULLs. A NOT NULL field of a nullable row does not: Flink would
     * type the projected field as NOT NULL, and miss the rows where its parent is NULL.
     */
    private static boolean keepsNulls(LogicalType type) {
        if (type.is(LogicalTypeRoot.STRUCTURED_TYPE)) {
            return false;
        }
        return !type.is(LogicalTypeRoot.ROW)
                || type.getChildren().stream()
                        .allMatch(field -> (field.isNullable() || !type.isNullable()) && keepsNulls(field));
    }

    /**
     * Adds the flattened names of a column's nested fields, and returns false on a name clash. Flink renames the
     * projected field {@code a.b} to {@code a_b} and then identifies it by that name alone. It would confuse it with a
     * real column {@code a_b}, and use that column's key and statistics.
     */
    private static boolean addFieldNames(String name, LogicalType type, Set<String> taken) {
        return !(type instanceof RowType row)
                || row.getFields().stream().allMatch(field -> {
                    String flattened = name + "_" + field.getName();
                    return taken.add(flattened) && addFieldNames(flattened, field.getType(), taken);
                });
    }
}
