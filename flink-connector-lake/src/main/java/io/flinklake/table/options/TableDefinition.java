package io.flinklake.table.options;

import io.flinklake.commit.tombstone.TombstoneRetention;
import io.flinklake.index.IndexUse;
import io.flinklake.io.store.StoreKind;
import io.flinklake.maintenance.expire.RowExpiry;
import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.DeclaredWaterline;
import io.flinklake.schema.WriteProperties;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.plan.PartitionTerm;
import io.flinklake.write.plan.SortColumn;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.source.lookup.LookupOptions;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.TimeUtils;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * A DDL whose options have been validated. Creating one does no file I/O, except to look up a table's name in a
 * file-system catalog.
 *
 * @param columnNames the names of all columns, including computed and metadata columns
 * @param catalog null for a table that has a path
 * @param watermarkColumn see {@link WatermarkColumn}
 */
public record TableDefinition(
        DeclaredTable declared,
        List<String> columnNames,
        TableLocation location,
        @Nullable CatalogConfig catalog,
        Configuration options,
        @Nullable String watermarkColumn,
        DeclaredWaterline waterline,
        IndexUse indexes) {

    public static TableDefinition of(DynamicTableFactory factory, DynamicTableFactory.Context context) {
        ResolvedCatalogTable table = context.getCatalogTable();
        String name = context.getObjectIdentifier().asSummaryString();
        Configuration options = Configuration.fromMap(table.getOptions());
        table.getDistribution().ifPresent(buckets -> Distributions.addTo(options, name, buckets));
        DeclaredWaterline waterline = WaterlineOptions.of(name, table.getResolvedSchema(), options);
        DynamicTableFactory.Context ours = new FactoryUtil.DefaultDynamicTableContext(
                context.getObjectIdentifier(),
                table.copy(StoredProperties.check(table.getOptions())),
                context.getEnrichmentOptions(),
                context.getConfiguration(),
                context.getClassLoader(),
                context.isTemporary());
        FactoryUtil.createTableFactoryHelper(factory, ours)
                .validateExcept("write.", "commit.", MergeOptions.FIELDS, CatalogOptions.PREFIX);
        TableDefinition definition = new TableDefinition(
                declared(name, table),
                table.getResolvedSchema().getColumnNames(),
                CatalogOptions.location(context),
                table.getOptions().containsKey(LakeOptions.PATH.key()) ? null : CatalogOptions.catalog(context),
                options,
                WatermarkColumn.of(table.getResolvedSchema()),
                waterline,
                indexes(options, context.getConfiguration()));
        WriteProperties.check(definition.icebergProperties());
        definition.checkRange(LakeOptions.FORMAT_VERSION, 2, 3);
        definition.checkRange(LakeOptions.SCAN_PARALLELISM, 1, Short.MAX_VALUE);
        definition.checkRange(LakeOptions.SINK_PARALLELISM, 1, Short.MAX_VALUE);
        definition.checkRange(LakeOptions.SINK_EXPIRE_RETAIN_LAST, 1, Integer.MAX_VALUE);
        definition.checkRange(LakeOptions.SINK_EXPIRE_RETAIN_MAX, 1, Integer.MAX_VALUE);
        definition.checkRange(LookupOptions.MAX_RETRIES, 0, Short.MAX_VALUE);
        if (options.get(LakeOptions.SCAN_DISCOVERY_INTERVAL).toMillis() < 1) {
            throw new ValidationException("Invalid value for option 'scan.discovery-interval'. Use 1 ms or more.");
        }
        if (options.getOptional(LakeOptions.SCAN_CONSUMER_ID)
                .filter(String::isBlank)
                .isPresent()) {
            throw new ValidationException("Invalid option 'scan.consumer-id': it is empty. Give the stream a name.");
        }
        definition.rowExpiry(ZoneOffset.UTC);
        return definition;
    }

    public <T> TableDefinition with(ConfigOption<T> option, T value) {
        return new TableDefinition(
                declared,
                columnNames,
                location,
                catalog,
                options.clone().set(option, value),
                watermarkColumn,
                waterline,
                indexes);
    }

    /** The options that a new table stores as properties. */
    public Map<String, String> tableProperties() {
        Map<String, String> properties = new TreeMap<>(options.toMap());
        properties
                .keySet()
                .removeIf(name -> !StoredProperties.covers(name)
                        || (StoreKind.isOption(name) && !StoredProperties.isListed(name, options.toMap())));
        options.toMap().forEach((name, value) -> {
            if (MergeOptions.covers(name)) {
                properties.put(MergeOptions.PREFIX + name, value);
            }
        });
        if (!location.branch().equals(SnapshotRef.MAIN_BRANCH)) {
            properties.remove(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED);
        }
        if (options.get(LakeOptions.APPEND_ONLY)) {
            properties.put(DeclaredTable.APPEND_ONLY, "true");
        }
        options.getOptional(LakeOptions.EXPIRE_AFTER)
                .ifPresent(age -> properties.put(RowExpiry.AGE, options.toMap().get(LakeOptions.EXPIRE_AFTER.key())));
        options.getOptional(LakeOptions.EXPIRE_COLUMN).ifPresent(column -> properties.put(RowExpiry.COLUMN, column));
        options.getOptional(LakeOptions.EXPIRE_KEY_RETENTION)
                .ifPresent(
                        time -> properties.put(TombstoneRetention.OF_EXPIRED, TimeUtils.formatWithHighestUnit(time)));
        return properties;
    }

    /** The expiry of rows that the options ask for; null if there is none. */
    public @Nullable RowExpiry rowExpiry(ZoneId zone) {
        Duration age = options.get(LakeOptions.EXPIRE_AFTER);
        if (age == null) {
            return null;
        }
        Durations.checkHasUnit("option 'expire.after'", options.toMap().get(LakeOptions.EXPIRE_AFTER.key()));
        String column = options.getOptional(LakeOptions.EXPIRE_COLUMN)
                .orElse(watermarkColumn != null ? watermarkColumn : waterline.column());
        RowType row = declared.rowType();
        if (column == null
                || row.getFieldIndex(column) < 0
                || !(row.getTypeAt(row.getFieldIndex(column)).is(LogicalTypeFamily.TIMESTAMP)
                        || row.getTypeAt(row.getFieldIndex(column)).is(LogicalTypeRoot.DATE))) {
            throw new ValidationException(
                    "Invalid option 'expire.after' of table %s: %s. Name a stored date or timestamp column in 'expire.column'. To rename or drop that column, reset both options first."
                            .formatted(
                                    declared.name(),
                                    column == null
                                            ? "nothing says by which column its rows age"
                                            : "its rows cannot age by '" + column + "'"));
        }
        return new RowExpiry(column, age, zone);
    }

    /**
     * Refuses retention options that differ from the stored table's. A DDL with a path stores its properties only when
     * it creates the table, and clean-up uses the stored ones, so a different value would have no effect.
     */
    public void checkRetentionIsStored() {
        Map<String, String> declared = options.toMap();
        List<String> names =
                declared.keySet().stream().filter(StoredProperties::isRetention).toList();
        TableMetadata stored = names.isEmpty() || !options.contains(LakeOptions.PATH)
                ? null
                : location.operations().current();
        for (String name : names) {
            if (stored != null && !stored.property(name, "").equalsIgnoreCase(declared.get(name))) {
                throw new ValidationException(
                        "Invalid option '%s' for table %s: the stored table has another value, or none. Leave the option out, or set it with ALTER TABLE in a catalog whose 'warehouse' is two folders above the table."
                                .formatted(name, this.declared.name()));
            }
        }
    }

    private Map<String, String> icebergProperties() {
        Map<String, String> properties = new TreeMap<>(options.toMap());
        properties.keySet().removeIf(name -> !WriteProperties.covers(name));
        return properties;
    }

    public List<PartitionTerm> partitioning() {
        return options.getOptional(LakeOptions.PARTITIONING)
                .map(PartitionTerm::parse)
                .orElse(List.of());
    }

    public Optional<List<SortColumn>> sortBy() {
        return options.getOptional(LakeOptions.SORT_BY).map(SortByParser::parse);
    }

    private static IndexUse indexes(Configuration options, ReadableConfig session) {
        String named = options.get(LakeOptions.SCAN_INDEX);
        if (!options.get(LakeOptions.SCAN_PRUNING) || LakeOptions.NO_INDEX.equalsIgnoreCase(named)) {
            return IndexUse.NONE;
        }
        if (named != null) {
            return new IndexUse(
                    Stream.of(named.split(",", -1))
                            .map(String::strip)
                            .distinct()
                            .toList(),
                    false);
        }
        return session.get(LakeJobOptions.INDEX_SELECTION) ? IndexUse.AUTOMATIC : IndexUse.NONE;
    }

    private void checkRange(ConfigOption<Integer> option, int least, int most) {
        int value = options.getOptional(option).orElse(least);
        if (value < least || value > most) {
            throw new ValidationException("Invalid value '%s' for option '%s'. Use a whole number from %s to %s."
                    .formatted(value, option.key(), least, most));
        }
    }

    private static DeclaredTable declared(String name, ResolvedCatalogTable table) {
        List<RowType.RowField> fields = new ArrayList<>();
        for (Column column : table.getResolvedSchema().getColumns()) {
            if (column.isPhysical()) {
                fields.add(new RowType.RowField(
                        column.getName(),
                        column.getDataType().getLogicalType(),
                        column.getComment().orElse(null)));
            }
        }
        return new DeclaredTable(
                name,
                new RowType(false, fields),
                table.getPartitionKeys(),
                table.getResolvedSchema()
                        .getPrimaryKey()
                        .map(UniqueConstraint::getColumns)
                        .orElse(List.of()));
    }
}
