package io.flinklake.planner.sql;

import io.flinklake.read.RowMetadata;
import io.flinklake.table.ChangeSink;
import io.flinklake.table.options.LakeOptions;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.utils.EncodingUtils;

/**
 * A temporary copy of a statement's target table, with each row's file and position as extra columns. It is registered
 * only while the statement is being translated.
 */
final class TargetTable implements AutoCloseable {
    private static final AtomicLong COUNT = new AtomicLong();

    final ContextResolvedTable original;
    final ObjectIdentifier name;
    private final CatalogManager catalogs;

    TargetTable(CatalogManager catalogs, ContextResolvedTable original) {
        ObjectIdentifier id = original.getIdentifier();
        ResolvedCatalogTable table = original.getResolvedTable();
        this.catalogs = catalogs;
        this.original = original;
        this.name = ObjectIdentifier.of(
                id.getCatalogName(), id.getDatabaseName(), id.getObjectName() + "$" + COUNT.incrementAndGet());
        Schema.Builder schema = Schema.newBuilder();
        List<Column.MetadataColumn> places = List.of(ChangeSink.FILE, ChangeSink.POSITION);
        for (Column column : table.getResolvedSchema().getColumns()) {
            if (column instanceof Column.ComputedColumn computed) {
                // Copy the expression as text, because its resolved form refers to columns by position.
                schema.columnByExpression(
                        column.getName(), computed.getExpression().asSerializableString());
            } else if (column instanceof Column.MetadataColumn metadata
                    && metadata.getMetadataKey().orElse(column.getName()).equals(RowMetadata.ROW_ID.key())) {
                schema.columnByMetadata(column.getName(), column.getDataType(), RowMetadata.ROW_ID.key(), true);
            } else if (column instanceof Column.MetadataColumn metadata) {
                // Flink allows only one column for each metadata key, so compute the user's column from ours.
                String key = metadata.getMetadataKey().orElse(column.getName());
                Column place = places.stream()
                        .filter(each -> each.getMetadataKey().orElseThrow().equals(key))
                        .findFirst()
                        .orElseThrow(() -> new ValidationException("Invalid metadata key '" + key + "' in table " + id
                                + ". Use '_file', '_pos' or '_row_id'."));
                schema.columnByExpression(
                        column.getName(),
                        "CAST(%s AS %s)"
                                .formatted(
                                        EncodingUtils.escapeIdentifier(place.getName()),
                                        column.getDataType()
                                                .nullable()
                                                .getLogicalType()
                                                .asSerializableString()));
            } else {
                schema.column(column.getName(), column.getDataType());
            }
        }
        places.forEach(place -> schema.columnByMetadata(
                place.getName(), place.getDataType(), place.getMetadataKey().orElseThrow(), true));
        table.getResolvedSchema().getPrimaryKey().ifPresent(key -> schema.primaryKey(key.getColumns()));
        if (table.getOptions().containsKey(LakeOptions.WATERLINE_LATENESS.key())) {
            // Copy the watermark too, because the connector refuses 'waterline.lateness' without it.
            table.getResolvedSchema()
                    .getWatermarkSpecs()
                    .forEach(watermark -> schema.watermark(
                            watermark.getRowtimeAttribute(),
                            watermark.getWatermarkExpression().asSerializableString()));
        }
        catalogs.createTemporaryTable(
                CatalogTable.newBuilder()
                        .schema(schema.build())
                        .partitionKeys(table.getPartitionKeys())
                        .options(table.getOptions())
                        .build(),
                name,
                false);
    }

    /** The columns that a statement can assign, which are the physical ones. */
    RowType columns() {
        return (RowType) original.getResolvedSchema().toPhysicalRowDataType().getLogicalType();
    }

    @Override
    public void close() {
        catalogs.dropTemporaryTable(name, true);
    }
}
