package io.flinklake.catalog.system;

import io.flinklake.schema.FlinkTypes;
import java.util.HashMap;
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
 * The parsed name of a system table, such as {@code t$files}. All kinds except {@code indexes} are Iceberg's metadata
 * tables.
 */
public record SystemTable(ObjectPath base, String kind) {
    static final String INDEXES = "indexes";
    static final Set<String> KINDS = Set.of("snapshots", "files", "partitions", INDEXES);

    public static Optional<SystemTable> of(ObjectPath path) {
        String name = path.getObjectName();
        int mark = name.lastIndexOf('$');
        return mark < 0 || name.substring(0, mark).isBlank() || !KINDS.contains(name.substring(mark + 1))
                ? Optional.empty()
                : Optional.of(new SystemTable(
                        new ObjectPath(path.getDatabaseName(), name.substring(0, mark)), name.substring(mark + 1)));
    }

    /** Builds the system table's definition. {@code locationOptions} holds the location options of the base table. */
    public CatalogTable declare(Table table, Map<String, String> locationOptions) {
        Schema.Builder schema = Schema.newBuilder();
        for (NestedField field :
                (kind.equals(INDEXES) ? IndexRows.SCHEMA : metadata(table, kind).schema()).columns()) {
            FlinkTypes.of(field.type())
                    .ifPresent(type -> schema.column(field.name(), DataTypes.of(FlinkTypes.nullable(type))));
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
