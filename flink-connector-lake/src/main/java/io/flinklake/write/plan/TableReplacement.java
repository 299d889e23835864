package io.flinklake.write.plan;

import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.Warehouse;
import io.flinklake.schema.HistoryDefaults;
import io.flinklake.schema.TableGeneration;
import io.flinklake.schema.WriteProperties;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of a {@code REPLACE TABLE}. As in Iceberg's replace transaction, all snapshots, tags and branches stay,
 * and the main branch starts anew from a snapshot without a parent.
 */
final class TableReplacement {
    private TableReplacement() {}

    /**
     * Assigns ids to a new table definition that continue those of the old table. A column keeps its id only if both
     * its name and its type are unchanged. Iceberg would go by the name alone, and old files would then be read as a
     * type that they do not have.
     */
    static TableMetadata renumber(TableMetadata old, TableMetadata fresh) {
        List<NestedField> kept = old.schema().columns().stream()
                .filter(column -> isAlike(column, fresh.schema().asStruct().field(column.name())))
                .toList();
        return TableMetadata.buildFrom(old)
                .upgradeFormatVersion(fresh.formatVersion())
                .setCurrentSchema(new Schema(kept), old.lastColumnId())
                .setDefaultPartitionSpec(PartitionSpec.unpartitioned())
                .setDefaultSortOrder(SortOrder.unsorted())
                .build()
                .buildReplacement(fresh.schema(), fresh.spec(), fresh.sortOrder(), old.location(), Map.of());
    }

    /** Returns the old table's metadata with the new definition applied. The statement's snapshot is added to this. */
    static TableMetadata apply(String table, TableMetadata old, WriteTarget.NewTable design) {
        Map<String, String> properties = new HashMap<>(design.properties());
        int formatVersion = Integer.parseInt(properties.remove(TableProperties.FORMAT_VERSION));
        properties.putIfAbsent(
                TableProperties.PARQUET_COMPRESSION, TableProperties.PARQUET_COMPRESSION_DEFAULT_SINCE_1_4_0);
        properties.put(TableGeneration.PROPERTY, Long.toString(old.lastSequenceNumber() + 1));
        properties.putAll(
                SharedFolders.recallDataPath(old.properties(), properties.get(TableProperties.WRITE_DATA_LOCATION)));
        String mapping = old.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        if (mapping != null) {
            properties.put(
                    TableProperties.DEFAULT_NAME_MAPPING,
                    extended(table, NameMappingParser.fromJson(mapping), design.schema()));
        }
        Set<String> removed = old.properties().keySet().stream()
                .filter(name -> isPartOfDefinition(name) && !properties.containsKey(name))
                .collect(Collectors.toSet());
        return TableMetadata.buildFrom(old)
                .upgradeFormatVersion(Math.max(formatVersion, old.formatVersion()))
                .removeRef(SnapshotRef.MAIN_BRANCH)
                .setCurrentSchema(
                        design.schema(),
                        Math.max(old.lastColumnId(), design.schema().highestFieldId()))
                .setDefaultPartitionSpec(design.spec())
                .setDefaultSortOrder(design.order())
                .removeProperties(removed)
                .setProperties(properties)
                .build();
    }

    /**
     * Whether a property belongs to the old definition, and so is removed by a replace. That includes indexes, the
     * waterline and the ledger of streaming commits. Properties that govern the table's history are kept.
     */
    private static boolean isPartOfDefinition(String property) {
        if (HistoryDefaults.PROPERTIES.containsKey(property)) {
            return false;
        }
        return (property.startsWith("lake.")
                        && !property.equals(Warehouse.NAME)
                        && !property.equals(SharedFolders.EARLIER_DATA_PATHS)
                        && !property.equals(OwnFiles.IMPORTED_FROM))
                || WriteProperties.covers(property)
                || property.equals(TableProperties.COMMENT);
    }

    private static boolean isAlike(NestedField column, @Nullable NestedField other) {
        return other != null && shapeOf(column).sameSchema(shapeOf(other));
    }

    private static Schema shapeOf(NestedField column) {
        return TypeUtil.assignIncreasingFreshIds(new Schema(NestedField.optional(0, column.name(), column.type())));
    }

    /**
     * Adds the new columns to the table's name mapping. Old snapshots still need the existing entries for their
     * imported files, and later imports need entries for the new columns.
     */
    private static String extended(String table, NameMapping mapping, Schema schema) {
        List<MappedField> fields = new ArrayList<>(mapping.asMappedFields().fields());
        for (MappedField field : MappingUtil.create(schema).asMappedFields().fields()) {
            if (mapping.find(field.id()) != null) {
                continue;
            }
            String name = schema.findColumnName(field.id());
            if (mapping.asMappedFields().id(name) != null) {
                throw new ValidationException(
                        "Cannot replace table %s: its imported files may hold another column under the name '%s'. Keep that column's type, choose another name, or drop the table first."
                                .formatted(table, name));
            }
            fields.add(field);
        }
        return NameMappingParser.toJson(NameMapping.of(fields));
    }
}
