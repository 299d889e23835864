package io.flinklake.schema;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a DDL says about a table.
 *
 * @param name how messages name the table
 * @param rowType the physical columns
 * @param partitionKeys empty if the DDL has no PARTITIONED BY
 * @param primaryKey empty if the DDL has none
 */
public record DeclaredTable(String name, RowType rowType, List<String> partitionKeys, List<String> primaryKey)
        implements Serializable {
    /** The table property that stores the option {@code append-only}. */
    public static final String APPEND_ONLY = "lake.append-only";

    public DeclaredTable {
        partitionKeys = List.copyOf(partitionKeys);
        primaryKey = List.copyOf(primaryKey);
    }
}
