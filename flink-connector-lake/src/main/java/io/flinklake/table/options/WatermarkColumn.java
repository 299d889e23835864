package io.flinklake.table.options;

import java.util.HashSet;
import java.util.Set;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.utils.EncodingUtils;
import org.jspecify.annotations.Nullable;

/** Finds the one stored column that a table's watermark is computed from. */
final class WatermarkColumn {
    private WatermarkColumn() {}

    /**
     * Returns the column's name, or null if there is no watermark or it may depend on several columns or on metadata.
     */
    static @Nullable String of(ResolvedSchema schema) {
        Set<Column> inputs = new HashSet<>();
        try {
            schema.getWatermarkSpecs()
                    .forEach(watermark -> collect(watermark.getWatermarkExpression(), schema, inputs));
        } catch (TableException e) {
            // A Table API expression may have no SQL text.
            return null;
        }
        inputs.removeIf(Column.ComputedColumn.class::isInstance);
        return inputs.size() == 1 && inputs.iterator().next() instanceof Column.PhysicalColumn column
                ? column.getName()
                : null;
    }

    /**
     * Collects the columns that an expression reads by searching its text, in which Flink has quoted every name. An
     * expression parsed from SQL does not expose its structure.
     */
    private static void collect(ResolvedExpression expression, ResolvedSchema schema, Set<Column> inputs) {
        String text = expression.asSerializableString();
        for (Column column : schema.getColumns()) {
            if (text.contains(EncodingUtils.escapeIdentifier(column.getName()))
                    && inputs.add(column)
                    && column instanceof Column.ComputedColumn computed) {
                collect(computed.getExpression(), schema, inputs);
            }
        }
    }
}
