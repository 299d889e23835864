package io.flinklake.table;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Decides whether Flink may ask a scan for single fields of ROW columns. Otherwise the scan reads such columns whole. */
final class NestedProjection {
    private NestedProjection() {}

    /** @param columnNames those of the whole DDL, with its computed and metadata columns */
    static boolean isSafe(RowType stored, List<String> columnNames) {
        Set<String> names = new HashSet<>(columnNames);
        return stored.getFields().stream()
                .allMatch(column ->
                        keepsNulls(column.getType()) && addFieldNames(column.getName(), column.getType(), names));
    }

    /** Flink would type a NOT NULL field of a nullable row as NOT NULL once it is projected out, and miss its NULLs. */
    private static boolean keepsNulls(LogicalType type) {
        if (type.is(LogicalTypeRoot.STRUCTURED_TYPE)) {
            return false;
        }
        return !type.is(LogicalTypeRoot.ROW)
                || type.getChildren().stream()
                        .allMatch(field -> (field.isNullable() || !type.isNullable()) && keepsNulls(field));
    }

    /**
     * Flink calls the projected field {@code a.b} "a_b", and then knows it by that name alone: it would take it for a
     * column {@code a_b}, with that column's key and statistics. Returns false if a name is taken.
     */
    private static boolean addFieldNames(String name, LogicalType type, Set<String> taken) {
        return !(type instanceof RowType row)
                || row.getFields().stream().allMatch(field -> {
                    String flattened = name + "_" + field.getName();
                    return taken.add(flattened) && addFieldNames(flattened, field.getType(), taken);
                });
    }
}
