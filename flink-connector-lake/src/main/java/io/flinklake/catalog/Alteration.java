package io.flinklake.catalog;

import io.flinklake.io.FileLocations;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.DeclaredWaterline;
import io.flinklake.schema.Waterline;
import io.flinklake.table.DefinitionCheck;
import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.StoredProperties;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.plan.PartitionTerm;
import io.flinklake.write.plan.StoredDefinition;
import io.flinklake.write.rowlevel.KeyCheck;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdatePartitionSpec;
import org.jspecify.annotations.Nullable;

/** Applies one ALTER TABLE. It changes only metadata, and reads rows only to validate a new primary key. */
final class Alteration {
    private final String name;
    private final TableLocation location;
    private final ResolvedCatalogTable wanted;
    private final List<TableChange> changes;
    private final Set<String> changedOptions = new TreeSet<>();
    private final StoredDefinition design;
    private final Map<String, String> furtherProperties;

    Alteration(
            ObjectIdentifier table,
            TableLocation location,
            ResolvedCatalogTable wanted,
            List<TableChange> changes,
            Map<String, String> furtherProperties) {
        this.furtherProperties = furtherProperties;
        this.name = table.asSummaryString();
        this.location = location;
        this.wanted = wanted;
        this.changes = changes;
        for (TableChange change : changes) {
            if (change instanceof TableChange.SetOption set) {
                changedOptions.add(set.getKey());
            } else if (change instanceof TableChange.ResetOption reset) {
                changedOptions.add(reset.getKey());
            } else if (change instanceof TableChange.AddDistribution) {
                changedOptions.add(LakeOptions.PARTITIONING.key());
            }
        }
        for (String option : changedOptions) {
            if (CatalogOptions.covers(option)
                    || option.equals(LakeOptions.PATH.key())
                    || option.equals(FactoryUtil.CONNECTOR.key())) {
                throw new ValidationException("Cannot alter option '%s' of table %s: the catalog sets it. Leave it out."
                        .formatted(option, name));
            }
        }
        this.design = DefinitionCheck.of(table, wanted);
    }

    void applyTo(BaseTable draft) {
        StoredDdl.checkKnown(name, draft.properties());
        if (changedOptions.contains(TableProperties.WRITE_DATA_LOCATION)) {
            checkDataFolder(name, location, draft, wanted.getOptions().get(TableProperties.WRITE_DATA_LOCATION));
        }
        List<Integer> oldKey = PrimaryKeys.of(draft);
        try {
            ColumnChanges columns = new ColumnChanges(name, draft, wanted.getResolvedSchema());
            changes.forEach(columns::apply);
            columns.order();
            if (changedOptions.contains(LakeOptions.PARTITIONING.key())) {
                partition(draft);
            }
            TableOperations operations = draft.operations();
            operations.commit(operations.current(), withOptions(operations.current()));
            recordKey(draft, oldKey);
            new MergeOptions(draft.properties()).bind(name, draft.schema(), PrimaryKeys.of(draft));
        } catch (IllegalArgumentException | org.apache.iceberg.exceptions.ValidationException e) {
            throw new ValidationException(
                    "Cannot alter table %s: Iceberg refuses the change. %s".formatted(name, e.getMessage()), e);
        }
    }

    /**
     * Refuses a data folder that is unsafe, because snapshot expiry and DROP TABLE delete the files in it. It must not
     * hold imported files, which only a table with a name mapping can have.
     */
    static void checkDataFolder(String name, TableLocation location, BaseTable table, @Nullable String folder) {
        String option = TableProperties.WRITE_DATA_LOCATION;
        if (!Objects.equals(folder, table.properties().get(option))) {
            SharedFolders.checkDataPath(name, location, folder);
        }
        if (folder != null && table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING)) {
            OwnFiles.borrowedBy(location, table)
                    .filter(file -> FileLocations.isInside(file, folder))
                    .findAny()
                    .ifPresent(file -> {
                        throw new ValidationException(
                                "Cannot alter option '%s' of table %s: that folder holds the imported file %s, and a table cleans up its data folder. Choose another."
                                        .formatted(option, name, file));
                    });
        }
    }

    /** Stores the primary key. A new key is validated against the rows of the same table state that we commit on. */
    private void recordKey(BaseTable draft, List<Integer> oldKey) {
        TableMetadata state = draft.operations().current();
        List<Integer> identifiers = PrimaryKeys.identifierIds(state.schema());
        boolean isKeyed = wanted.getResolvedSchema().getPrimaryKey().isPresent()
                || identifiers.equals(oldKey)
                || state.propertyAsBoolean(TableProperties.UPSERT_ENABLED, false);
        List<Integer> key = isKeyed ? identifiers : List.of();
        TableMetadata.Builder next = TableMetadata.buildFrom(state);
        if (key.isEmpty() && state.properties().containsKey(PrimaryKeys.CHECKED_AT)) {
            next.removeProperties(Set.of(PrimaryKeys.CHECKED_AT));
        } else if (!key.isEmpty() && !key.equals(oldKey)) {
            KeyCheck.run(name, location, draft, key);
            next.setProperties(Map.of(PrimaryKeys.CHECKED_AT, PrimaryKeys.checkedAt(state)));
        }
        if (!key.equals(oldKey)
                || (!key.isEmpty()
                        && !PrimaryKeys.text(key).equals(state.properties().get(PrimaryKeys.DECLARED)))) {
            next.setProperties(Map.of(PrimaryKeys.DECLARED, PrimaryKeys.text(key)));
        }
        draft.operations().commit(state, next.build());
    }

    /** Evolves the partition spec. Existing files keep the spec with which they were written. */
    private void partition(BaseTable draft) {
        List<PartitionTerm> old = PartitionTerm.in(draft.spec(), draft.schema());
        List<PartitionTerm> next = design.partitioning(draft.schema());
        UpdatePartitionSpec update = draft.updateSpec();
        old.stream().filter(term -> !next.contains(term)).forEach(term -> update.removeField(term.toIceberg()));
        next.stream().filter(term -> !old.contains(term)).forEach(term -> update.addField(term.toIceberg()));
        update.commit();
    }

    private TableMetadata withOptions(TableMetadata table) {
        TableMetadata.Builder next = TableMetadata.buildFrom(table);
        Map<String, String> properties = new HashMap<>(table.properties());
        properties.keySet().removeIf(property -> property.startsWith(StoredDdl.PREFIX));
        properties.putAll(StoredDdl.toProperties(wanted.getResolvedSchema(), table.schema()));
        for (String option : changedOptions) {
            if (StoredProperties.covers(option)) {
                put(properties, option, design.properties(table.schema()).get(option));
            } else if (StoredOptions.isKeptAsText(option)) {
                put(
                        properties,
                        StoredOptions.PREFIX + option,
                        wanted.getOptions().get(option));
            } else if (option.equals(LakeOptions.APPEND_ONLY.key())) {
                put(
                        properties,
                        DeclaredTable.APPEND_ONLY,
                        design.request().properties().get(DeclaredTable.APPEND_ONLY));
            } else if (option.equals(LakeOptions.SORT_BY.key())) {
                next.setDefaultSortOrder(design.sortOrder(table.schema()));
            } else if (option.equals(LakeOptions.FORMAT_VERSION.key())
                    && wanted.getOptions().containsKey(option)) {
                next.upgradeFormatVersion(design.request().formatVersion());
            }
        }
        properties.putAll(
                SharedFolders.recallDataPath(table.properties(), properties.get(TableProperties.WRITE_DATA_LOCATION)));
        setWaterline(table, properties);
        properties.putAll(furtherProperties);
        Set<String> removed = new TreeSet<>(table.properties().keySet());
        removed.removeAll(properties.keySet());
        // Set only the changed properties: a REST server applies them to a state whose other properties may be newer.
        properties.entrySet().removeAll(table.properties().entrySet());
        return next.removeProperties(removed).setProperties(properties).build();
    }

    private void setWaterline(TableMetadata table, Map<String, String> properties) {
        DeclaredWaterline declared = design.request().waterline().declared();
        Waterline stored = Waterline.storedIn(properties);
        if (changedOptions.contains(LakeOptions.WATERLINE_LATENESS.key())) {
            Waterline next = declared.bind(name, table.schema(), Map.of());
            if (stored == null || next == null || !stored.agreesWith(next)) {
                properties.keySet().removeIf(property -> property.startsWith(Waterline.PREFIX));
                if (next != null) {
                    properties.putAll(next.toProperties(Waterline.NONE));
                }
                return;
            }
        }
        if (stored == null) {
            return;
        }
        if (table.schema().findField(stored.fieldId()) == null) {
            throw new ValidationException(
                    "Cannot alter table %s: its waterline would have no column. Reset 'waterline.lateness' first."
                            .formatted(name));
        }
        declared.bind(name, table.schema(), properties);
        if (changedOptions.contains(LakeOptions.WATERLINE_MAX_AHEAD.key())) {
            properties.putAll(
                    stored.withMaxAhead(declared.maxAhead() == null ? Waterline.DEFAULT_MAX_AHEAD : declared.maxAhead())
                            .toProperties(Waterline.NONE));
        }
    }

    private static void put(Map<String, String> properties, String name, @Nullable String value) {
        if (value == null) {
            properties.remove(name);
        } else {
            properties.put(name, value);
        }
    }
}
