package io.flinklake.parquet.column;

import io.flinklake.parquet.convert.Conversion;
import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.decode.PlainDecoders;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.vector.LeafVector;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A stored column and the SQL type as which it is read.
 *
 * @param name the dotted name of the table's field, for messages
 */
public record Leaf(SchemaNode node, Conversion conversion, String name, LogicalType type) {
    /**
     * Converts plain-encoded bounds to the SQL type. Returns null if they are unusable: one is malformed or out of the
     * type's range, or the conversion may reorder the values between them.
     */
    public @Nullable LeafVector bounds(List<byte[]> stored) {
        LeafVector values = PlainDecoders.readBounds(node, stored);
        try {
            return values == null || !conversion.keepsBounds(values) ? null : conversion.apply(values);
        } catch (ValueException e) {
            return null;
        }
    }

    public boolean mayHoldNull() {
        return node.levels().definition() > 0;
    }
}
