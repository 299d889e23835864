package io.flinklake.write.rowlevel;

import io.flinklake.parquet.column.Field;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.SchemaBinder;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The two row lineage columns that a data file of format version 3 may store explicitly. Readers find them by field id.
 */
public final class RowLineage {
    private RowLineage() {}

    public static NestedField rowId(Schema table) {
        return namedApart(MetadataColumns.ROW_ID, table);
    }

    public static NestedField lastUpdated(Schema table) {
        return namedApart(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER, table);
    }

    /** The position of the row id among the scan's columns; -1 if the scan does not read it. */
    public static int rowIdIn(SnapshotScan rows) {
        return rows.table().children().stream().map(Field::id).toList().indexOf(MetadataColumns.ROW_ID.fieldId());
    }

    /**
     * Renames a lineage column if a table column has the same name. That can happen because Iceberg reserves only the
     * ids.
     */
    private static NestedField namedApart(NestedField column, Schema table) {
        return SchemaBinder.withUniqueName(
                column, table.columns().stream().map(NestedField::name).toList());
    }
}
