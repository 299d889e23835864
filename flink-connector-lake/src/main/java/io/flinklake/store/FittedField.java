package io.flinklake.store;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A field of a DDL, with the stored field that it stands for.
 *
 * @param name the DDL's spelling; {@code element}, {@code key} or {@code value} in a collection
 * @param children a row's declared fields in the DDL's order; an array's element; the key and value
 *     of a map; the element and count of a multiset; otherwise none
 */
public record FittedField(String name, LogicalType declared, NestedField stored, List<FittedField> children)
        implements Serializable {
    public FittedField {
        children = List.copyOf(children);
    }
}
