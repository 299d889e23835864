package io.flinklake.write.rowlevel;

import io.flinklake.parquet.column.Field;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.SchemaBinder;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** The two columns in which a data file of format 3 may spell out the lineage of its rows. Readers find them by field id. */
public final class RowLineage {
    private RowLineage() {}

    public static NestedField rowId(Schema table) {
        return namedApart(MetadataColumns.ROW_ID, table);
    }

    public static NestedField lastUpdated(Schema table) {
        return namedApart(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER, table);
    }

    /** The position of the row id among a target's columns; -1 if it has none. */
    public static int rowIdIn(SnapshotScan rows) {
        return rows.table().children().stream().map(Field::id).toList().indexOf(MetadataColumns.ROW_ID.fieldId());
    }

    /** Iceberg reserves the ids and not the names, so a table may have a column of the same name. */
    private static NestedField namedApart(NestedField column, Schema table) {
        return SchemaBinder.mismatch(
                column, table.columns().stream().map(NestedField::name).toList());
    }
}
