package io.flinklake.catalog;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.FolderScan;
import io.flinklake.scan.folder.FileGlob;
import io.flinklake.table.options.LakeOptions;
import java.util.Map;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Table;

/** Completes a DDL that has no columns. */
public final class InferredTables {
    private InferredTables() {}

    /** Takes the columns, and the keys and the watermark of an Iceberg table, from what is at a location now. */
    public static CatalogTable complete(CatalogTable declared, TableLocation location) {
        CatalogTable.Builder table =
                CatalogTable.newBuilder().comment(declared.getComment()).options(declared.getOptions());
        Table stored = location.loadIfIceberg().orElse(null);
        if (stored != null) {
            CatalogTable whole = TableConverter.current(stored, Map.of());
            return table.schema(whole.getUnresolvedSchema())
                    .partitionKeys(whole.getPartitionKeys())
                    .build();
        } else if (location.contents() != TableLocation.Contents.PARQUET && !FileGlob.hasWildcards(location.path())) {
            throw new ValidationException(
                    "Cannot take the columns from %s: there is no table and no Parquet file. Check 'path', or declare the columns."
                            .formatted(location));
        }
        RowType columns = FolderScan.inferColumns(
                location, declared.getOptions().containsKey(LakeOptions.SCAN_DISCOVERY_INTERVAL.key()));
        return table.schema(Schema.newBuilder()
                        .fromRowDataType(DataTypes.of(columns))
                        .build())
                .build();
    }
}
