package io.flinklake.catalog;

import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.schema.TableGeneration;
import io.flinklake.table.DefinitionCheck;
import io.flinklake.table.LakeTableFactory;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.write.plan.WriteTarget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/** Converts table definitions between Flink's {@code CatalogTable} and Iceberg's metadata. */
final class TableConverter {
    /** The property that holds the comment of a table or database, also for other engines. */
    static final String COMMENT = "comment";

    private TableConverter() {}

    static WriteTarget.NewTable toNewTable(ObjectIdentifier name, ResolvedCatalogTable table) {
        return withDdl(DefinitionCheck.of(name, table).newTable(), table);
    }

    static WriteTarget.NewTable toNewTable(
            ObjectIdentifier name, ResolvedCatalogTable table, Map<String, String> furtherProperties) {
        WriteTarget.NewTable design = toNewTable(name, table);
        Map<String, String> properties = new HashMap<>(design.properties());
        properties.putAll(furtherProperties);
        return new WriteTarget.NewTable(design.schema(), design.spec(), design.order(), properties);
    }

    /** Like {@link #toNewTable}, but with the field ids that the new definition gets when it replaces an old table. */
    static WriteTarget.NewTable replacement(ObjectIdentifier name, ResolvedCatalogTable table, TableMetadata old) {
        return withDdl(DefinitionCheck.of(name, table).replacing(old), table);
    }

    private static WriteTarget.NewTable withDdl(WriteTarget.NewTable design, ResolvedCatalogTable table) {
        Map<String, String> properties = new HashMap<>(design.properties());
        properties.putAll(StoredDdl.toProperties(table.getResolvedSchema(), design.schema()));
        table.getOptions().forEach((option, value) -> {
            if (StoredOptions.isKeptAsText(option)) {
                properties.put(StoredOptions.PREFIX + option, value);
            }
        });
        if (table.getComment() != null && !table.getComment().isEmpty()) {
            properties.put(COMMENT, table.getComment());
        }
        return new WriteTarget.NewTable(design.schema(), design.spec(), design.order(), properties);
    }

    /**
     * Converts the table's current state.
     *
     * @param locationOptions the location options, which say where the table is
     */
    static CatalogTable current(Table table, Map<String, String> locationOptions) {
        TableMetadata state = ((HasTableOperations) table).operations().current();
        StoredDdl ddl = new StoredDdl(state.schema(), state.properties());
        List<String> key = PrimaryKeys.of(table).isEmpty() ? List.of() : ddl.key();
        Schema.Builder schema = ddl.columns();
        ddl.addKey(schema, key);
        Map<String, String> options = StoredOptions.of(state, ddl, key);
        options.putAll(locationOptions);
        options.put(FactoryUtil.CONNECTOR.key(), LakeTableFactory.IDENTIFIER);
        return CatalogTable.newBuilder()
                .schema(schema.build())
                .comment(state.properties().get(COMMENT))
                .partitionKeys(partitionKeys(state))
                .options(options)
                .build();
    }

    /** The table with the columns of the snapshot that was current at a time. */
    static CatalogTable asOf(Table table, Map<String, String> locationOptions, long millis) {
        CatalogTable now = current(table, locationOptions);
        Map<String, String> options = new HashMap<>(now.getOptions());
        options.put(LakeOptions.SCAN_AS_OF.key(), Long.toString(millis));
        CatalogTable.Builder past = CatalogTable.newBuilder().snapshot(millis).comment(now.getComment());
        Long id = SnapshotUtil.nullableSnapshotIdAsOfTime(table, millis);
        Snapshot snapshot = id == null ? null : table.snapshot(id);
        org.apache.iceberg.Schema then =
                snapshot == null ? table.schema() : SnapshotUtil.schemaFor(table, snapshot.snapshotId());
        // A snapshot from before a REPLACE TABLE must not use the stored DDL. Its narrower types and computed columns
        // belong to the new table.
        boolean replaced = snapshot != null && TableGeneration.isEarlier(snapshot, table.properties());
        boolean lacksKey = snapshot != null && PrimaryKeys.isUnchecked(snapshot, table.properties());
        if (!replaced && !lacksKey && then.sameSchema(table.schema())) {
            return past.schema(now.getUnresolvedSchema())
                    .partitionKeys(now.getPartitionKeys())
                    .options(options)
                    .build();
        }
        // Leave out the keys and the waterline, because they are validated against the current column names.
        options.remove(LakeOptions.WATERLINE_LATENESS.key());
        return past.schema(new StoredDdl(then, replaced ? Map.of() : table.properties())
                        .columns()
                        .build())
                .options(options)
                .build();
    }

    /** Returns the identity partition columns, or none if one is nested, since PARTITIONED BY must name all or none. */
    private static List<String> partitionKeys(TableMetadata table) {
        List<Integer> ids = table.spec().fields().stream()
                .filter(field -> field.transform().isIdentity())
                .map(PartitionField::sourceId)
                .toList();
        return ids.stream().allMatch(id -> table.schema().asStruct().field(id) != null)
                ? ids.stream().map(table.schema()::findColumnName).toList()
                : List.of();
    }
}
