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

    /** Null if there is no watermark, or if it may depend on several columns or on metadata. */
    static @Nullable String of(ResolvedSchema schema) {
        Set<Column> inputs = new HashSet<>();
        try {
            schema.getWatermarkSpecs()
                    .forEach(watermark -> collect(watermark.getWatermarkExpression(), schema, inputs));
        } catch (TableException e) {
            // An expression of the Table API need not have a text.
            return null;
        }
        inputs.removeIf(Column.ComputedColumn.class::isInstance);
        return inputs.size() == 1 && inputs.iterator().next() instanceof Column.PhysicalColumn column
                ? column.getName()
                : null;
    }

    /** An expression from SQL shows nothing but its text, in which Flink has quoted every name. */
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
