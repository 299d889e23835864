package io.flinklake.write.plan;

import java.io.Serializable;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.SortDirection;

/** One top-level column of a requested sort order. */
public record SortColumn(String name, SortDirection direction, NullOrder nullOrder) implements Serializable {

    /** Orders NULL as the least value, as Flink and Iceberg both do by default. */
    public static SortColumn of(String name, SortDirection direction) {
        return new SortColumn(
                name, direction, direction == SortDirection.ASC ? NullOrder.NULLS_FIRST : NullOrder.NULLS_LAST);
    }
}
