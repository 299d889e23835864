package io.flinklake.e2e.tester;

import java.util.List;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;

/** The SQL function {@code nest(n, s)}, whose result is a ROW within a ROW. No field of it equals an argument. */
public final class Nest extends ScalarFunction {
    private static final long serialVersionUID = 1L;

    static final List<Column> FIELDS = List.of(
            Column.of("v", Type.INT),
            Column.row("core", List.of(Column.of("v", Type.INT), Column.of("k", Type.STRING))));
    static final String IN_FLINK = "CREATE TEMPORARY SYSTEM FUNCTION nest AS '" + Nest.class.getName() + "'";
    static final String IN_DUCKDB =
            "CREATE MACRO nest(n, s) AS {v: 3 - n, core: {v: n + 1, k: CASE s WHEN 'a' THEN 'b' ELSE 'a' END}}";

    @DataTypeHint("ROW<v INT, core ROW<v INT, k STRING>>")
    public Row eval(Integer n, String s) {
        return Row.of(n == null ? null : 3 - n, Row.of(n == null ? null : n + 1, "a".equals(s) ? "b" : "a"));
    }
}
