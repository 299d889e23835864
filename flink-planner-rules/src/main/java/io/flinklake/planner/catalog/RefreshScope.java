package io.flinklake.planner.catalog;

import java.util.HashMap;
import java.util.Map;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlCharStringLiteral;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlInsert;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlSelect;
import org.jspecify.annotations.Nullable;

/**
 * Finds the partition that a full refresh of a materialized table is for. Flink names it only in the WHERE clause of its {@code
 * INSERT OVERWRITE t SELECT * FROM (query) WHERE a = 'x' AND b = 'y'}.
 */
public final class RefreshScope {
    private RefreshScope() {}

    /** Returns the values by column, which are none for the whole table. Returns null for a statement of another form. */
    public static @Nullable Map<String, String> of(SqlNode statement) {
        Map<String, String> values = new HashMap<>();
        return statement instanceof SqlInsert insert
                        && insert.getSource() instanceof SqlSelect select
                        && (select.getWhere() == null || collect(select.getWhere(), values))
                ? values
                : null;
    }

    private static boolean collect(SqlNode condition, Map<String, String> values) {
        if (!(condition instanceof SqlCall call)) {
            return false;
        } else if (call.getKind() == SqlKind.EQUALS
                && call.operand(0) instanceof SqlIdentifier column
                && call.operand(1) instanceof SqlCharStringLiteral value) {
            values.put(column.getSimple(), value.getValueAs(String.class));
            return true;
        }
        return call.getKind() == SqlKind.AND && call.getOperandList().stream().allMatch(part -> collect(part, values));
    }
}
