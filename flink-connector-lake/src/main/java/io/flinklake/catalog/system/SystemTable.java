package io.flinklake.catalog.system;

import io.flinklake.schema.FlinkTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.MetadataTableUtils;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The parsed name of a system table, such as {@code t$files}. All kinds except {@code indexes} and {@code changes} are Iceberg's metadata
 * tables.
 */
public record SystemTable(ObjectPath base, String kind) {
    static final String INDEXES = "indexes";
    static final String CHANGES = "changes";
    static final Set<String> KINDS =
            Set.of("snapshots", "refs", "history", "manifests", "files", "partitions", INDEXES, CHANGES);

    /** The kinds that describe the whole table, whatever branch a hint names. */
    static final Set<String> OF_ALL_BRANCHES = Set.of("snapshots", "refs", INDEXES);

    public static Optional<SystemTable> of(ObjectPath path) {
        String name = path.getObjectName();
        int mark = name.lastIndexOf('$');
        return mark < 0 || name.substring(0, mark).isBlank() || !KINDS.contains(name.substring(mark + 1))
                ? Optional.empty()
                : Optional.of(new SystemTable(
                        new ObjectPath(path.getDatabaseName(), name.substring(0, mark)), name.substring(mark + 1)));
    }

    /**
     * Builds the system table's definition.
     *
     * @param columns the base table's columns as its catalog shows them
     * @param locationOptions the options that name the base table
     */
    public CatalogTable declare(
            Table table, List<Schema.UnresolvedColumn> columns, Map<String, String> locationOptions) {
        Schema.Builder schema = Schema.newBuilder();
        if (kind.equals(CHANGES)) {
            ChangesTable.declare(base, columns, schema);
        } else {
            for (NestedField field : (kind.equals(INDEXES)
                            ? IndexRows.SCHEMA
                            : metadata(table, kind).schema())
                    .columns()) {
                FlinkTypes.of(field.type())
                        .ifPresent(type -> schema.column(field.name(), DataTypes.of(FlinkTypes.nullable(type))));
            }
        }

        Map<String, String> options = new HashMap<>(locationOptions);
        options.put(FactoryUtil.CONNECTOR.key(), SystemTableFactory.IDENTIFIER);
        options.put(SystemTableFactory.KIND.key(), kind);
        return CatalogTable.newBuilder().schema(schema.build()).options(options).build();
    }

    static Table metadata(Table table, String kind) {
        return MetadataTableUtils.createMetadataTableInstance(table, MetadataTableType.from(kind));
    }
}
