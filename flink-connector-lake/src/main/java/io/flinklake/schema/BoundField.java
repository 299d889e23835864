package io.flinklake.schema;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A field of a DDL, paired with the Iceberg field that it is bound to.
 *
 * @param name the DDL's spelling; {@code element}, {@code key} or {@code value} in a collection
 * @param children a row's declared fields in the DDL's order; an array's element; the key and value of a map; the
 *     element and count of a multiset; otherwise none
 */
public record BoundField(String name, LogicalType declared, NestedField stored, List<BoundField> children)
        implements Serializable {
    public BoundField {
        children = List.copyOf(children);
    }

    /** Binds a stored field to its {@link FlinkTypes#exact exact} Flink type; empty if its type is not supported. */
    public static Optional<BoundField> exact(NestedField stored) {
        List<NestedField> parts =
                stored.type().isNestedType() ? stored.type().asNestedType().fields() : List.of();
        return FlinkTypes.exact(stored.type())
                .map(type -> new BoundField(
                        stored.name(),
                        type,
                        stored,
                        parts.stream().map(part -> exact(part).orElseThrow()).toList()));
    }
}
