package io.flinklake.write.plan;

import io.flinklake.io.FileLocations;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.folder.FileGlob;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.HistoryDefaults;
import io.flinklake.schema.IcebergTypes;
import io.flinklake.schema.KeyValidation;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.schema.Waterline;
import io.flinklake.schema.WriteProperties;
import io.flinklake.write.FileLayout;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.rowlevel.CommitValidation;
import io.flinklake.write.rowlevel.StatementKind;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/** Makes a {@link WritePlan}. Whatever can be refused before the job starts is refused here. */
public final class WritePlanner {

    private final TableLocation location;
    private final WriteRequest request;
    private final DeclaredTable declared;

    WritePlanner(TableLocation location, WriteRequest request) {
        this.location = location;
        this.request = request;
        this.declared = request.declared();
    }

    WritePlan plan() {
        location.checkWritable();
        TableOperations operations = location.operations();
        TableMetadata stored = operations.current();
        checkDataPath(stored == null ? Map.of() : stored.properties());
        if (stored != null) {
            checkSupported(stored);
            checkOwnDataPath(location, stored, properties(stored));
            checkPartitioning(stored);
            return plan(WriteTarget.StoredTable.of(stored), stored, new BaseTable(operations, declared.name()));
        }
        FileGlob.checkCreatable(location);
        return planNewTable();
    }

    /**
     * Refuses a new {@code write.data.path} that lies in another table's folder. A path that the table already stores
     * is accepted, because the other table's clean-up spares its files: see {@link SharedFolders}.
     */
    void checkDataPath(Map<String, String> stored) {
        String path = request.properties().get(TableProperties.WRITE_DATA_LOCATION);
        if (path != null && !path.equals(stored.get(TableProperties.WRITE_DATA_LOCATION))) {
            SharedFolders.checkDataPath(declared.name(), location, path);
        }
    }

    WritePlan planRemoval(Map<String, String> partition) {
        location.checkWritable();
        TableMetadata table =
                ((HasTableOperations) location.load()).operations().current();
        checkSupported(table);
        checkNotAppendOnly(table, partition.isEmpty() ? "TRUNCATE TABLE" : "DROP PARTITION");
        WriteRestrictions.checkPublishes(declared.name(), properties(table));
        List<BoundField> columns = SchemaBinder.forReading(declared.name(), declared.rowType(), table.schema());
        return new WritePlan(
                declared.name(),
                location,
                WriteTarget.StoredTable.of(table),
                new FileLayout(
                        table.schema(), columns, Set.of(), table.spec(), SortOrder.unsorted(), properties(table)),
                new WritePlan.Partitions(namedPartition(table.spec(), columns, partition), true),
                new CommitValidation(StatementKind.DELETE, List.of(), List.of(), null, false),
                waterline(table));
    }

    WritePlan planNewTable() {
        TableMetadata fresh = newTable();
        WriteTarget.NewTable design = design(fresh);
        HistoryDefaults.addTo(design.properties());
        return plan(design, fresh, null);
    }

    WritePlan planCreation(WriteTarget.NewTable design) {
        checkDataPath(Map.of());
        return plan(new WriteTarget.StagedTable(design), design.metadata(location.path()), null);
    }

    WritePlan planReplacement(TableMetadata old, WriteTarget.NewTable design) {
        location.checkWritable();
        checkSupported(old);
        WriteRestrictions.checkPublishes(declared.name(), properties(old));
        return plan(
                WriteTarget.ReplacedTable.of(old, design), TableReplacement.apply(declared.name(), old, design), null);
    }

    /** The declared table, with the ids that it gets when it replaces {@code old}. */
    WriteTarget.NewTable replacing(TableMetadata old) {
        if (request.formatVersion() < old.formatVersion()) {
            throw new ValidationException(
                    "Invalid option 'format-version' for table %s: it has version %s, which cannot be lowered. Leave the option out, or drop the table first."
                            .formatted(declared.name(), old.formatVersion()));
        }
        TableMetadata fresh = newTable();
        try {
            return design(TableReplacement.renumber(old, fresh));
        } catch (IllegalArgumentException | org.apache.iceberg.exceptions.ValidationException e) {
            throw new ValidationException(
                    "Cannot replace table %s: Iceberg cannot keep its history under the new definition. Change the DDL, or drop the table first. %s"
                            .formatted(declared.name(), e.getMessage()),
                    e);
        }
    }

    private WriteTarget.NewTable design(TableMetadata fresh) {
        Map<String, String> properties = creationProperties();
        properties.put(PrimaryKeys.DECLARED, PrimaryKeys.text(PrimaryKeys.identifierIds(fresh.schema())));
        Waterline waterline = request.waterline().declared().bind(declared.name(), fresh.schema(), Map.of());
        if (waterline != null) {
            properties.putAll(waterline.toProperties(Waterline.NONE));
        }
        return new WriteTarget.NewTable(fresh.schema(), fresh.spec(), fresh.sortOrder(), properties);
    }

    private WritePlan plan(WriteTarget target, TableMetadata table, @Nullable Table stored) {
        Schema schema = table.schema();
        MergeOptions merging = new MergeOptions(table.properties());
        new MergeOptions(request.properties()).checkAgreesWith(declared.name(), merging);
        List<BoundField> columns = merging.engine().mergesColumns()
                ? SchemaBinder.forAssigning(declared.name(), declared.rowType(), schema)
                : SchemaBinder.forWriting(declared.name(), declared.rowType(), schema);
        KeyValidation.check(declared, schema, table.spec());
        Set<Integer> omittedIds = columns.stream()
                .filter(column -> request.insert().unlistedColumns().contains(column.name()))
                .filter(column -> merging.merges() || column.stored().writeDefault() != null)
                .map(column -> column.stored().fieldId())
                .collect(Collectors.toSet());
        FileLayout layout = layout(table, schema, columns, omittedIds);
        int partitionFields = FileLayout.liveFields(table.spec()).size();
        List<Integer> keyIds = keyIds(table);
        merging.bind(declared.name(), schema, keyIds);
        boolean overwrites = request.insert().mode() != WriteRequest.Mode.APPEND;
        if (overwrites || !keyIds.isEmpty()) {
            checkNotAppendOnly(table, overwrites ? "INSERT OVERWRITE" : "an insert by primary key");
        }
        if (!keyIds.isEmpty()) {
            checkHasRowDeletes(table, "an insert by primary key");
        }
        boolean keepsOldRows =
                stored != null && table.currentSnapshot() != null && !(overwrites && partitionFields == 0);
        SnapshotScan keys = stored != null && keepsOldRows && !keyIds.isEmpty()
                ? SnapshotScan.ofFields(location, stored, keyIds)
                : null;
        return new WritePlan(
                declared.name(),
                location,
                target,
                layout,
                new WritePlan.Partitions(
                        replacement(table.spec(), columns),
                        partitionFields == request.insert().staticPartition().size()),
                new CommitValidation(StatementKind.INSERT, List.of(), keyIds, keys, false),
                waterline(table));
    }

    WaterlineRules waterline(TableMetadata table) {
        return request.waterline().bind(declared.name(), table);
    }

    /**
     * Builds and validates the layout of the statement's data files.
     *
     * @param schema the table's schema, possibly with row lineage columns added
     */
    FileLayout layout(TableMetadata table, Schema schema, List<BoundField> columns, Set<Integer> omittedIds) {
        checkColumnOptions(schema);
        SortOrder order = request.sortBy().map(by -> sortOrder(schema, by)).orElse(table.sortOrder());
        FileLayout layout = new FileLayout(schema, columns, omittedIds, table.spec(), order, properties(table));
        layout.check();
        return layout;
    }

    Map<String, String> properties(TableMetadata table) {
        Map<String, String> properties = new HashMap<>(table.properties());
        properties.putAll(request.properties());
        return properties;
    }

    /**
     * Returns the field ids of the primary key to upsert by. Iceberg's identifier fields are not always a primary key,
     * but a DDL that declares the key or enables upserts makes them one for its own statements.
     */
    List<Integer> keyIds(TableMetadata table) {
        boolean isAsked = !declared.primaryKey().isEmpty()
                || Boolean.parseBoolean(request.properties().get(TableProperties.UPSERT_ENABLED));
        return isAsked || table.schema().identifierFieldIds().isEmpty()
                ? PrimaryKeys.identifierIds(table.schema())
                : PrimaryKeys.of(table, location.io());
    }

    void checkNotAppendOnly(TableMetadata table, String statement) {
        if (Boolean.parseBoolean(properties(table).get(DeclaredTable.APPEND_ONLY))) {
            throw new ValidationException(
                    "Cannot run %s on table %s: it is 'append-only', so no row of it may be changed or removed. Use a table without that option."
                            .formatted(statement, declared.name()));
        }
    }

    void checkHasRowDeletes(TableMetadata table, String statement) {
        if (table.formatVersion() < 2) {
            throw new ValidationException(
                    "Cannot run %s on table %s: its format version 1 cannot delete single rows. Upgrade it to 2 or 3."
                            .formatted(statement, declared.name()));
        }
    }

    private OverwriteScope replacement(PartitionSpec spec, List<BoundField> columns) {
        if (request.insert().mode() == WriteRequest.Mode.APPEND) {
            return new OverwriteScope.Nothing();
        }
        Map<String, String> named = request.insert().staticPartition();
        if (request.insert().mode() == WriteRequest.Mode.OVERWRITE
                && (named.isEmpty() || !named.keySet().containsAll(declared.partitionKeys()))) {
            return new OverwriteScope.WrittenPartitions();
        }
        return namedPartition(spec, columns, named);
    }

    private OverwriteScope namedPartition(PartitionSpec spec, List<BoundField> columns, Map<String, String> named) {
        Map<Integer, Serializable> values = new HashMap<>();
        for (BoundField column : columns) {
            String text = named.get(column.name());
            for (PartitionField field : spec.getFieldsBySourceId(column.stored().fieldId())) {
                if (text != null && field.transform().isIdentity()) {
                    values.put(
                            field.fieldId(),
                            StaticPartition.parse(column, text, request.insert().sessionZone()));
                }
            }
        }
        return new OverwriteScope.NamedPartition(values);
    }

    private TableMetadata newTable() {
        StructType columns = IcebergTypes.of(declared.name(), declared.rowType(), request.formatVersion());
        Set<Integer> key = declared.primaryKey().stream()
                .map(name -> columns.field(name).fieldId())
                .collect(Collectors.toSet());
        try {
            Schema schema = new Schema(columns.fields(), key);
            checkColumnOptions(schema);
            PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
            declared.partitionKeys().forEach(spec::identity);
            request.partitioning().forEach(term -> term.boundTo(schema).addTo(spec));
            SortOrder order = declaredOrder(schema);
            return TableMetadata.newTableMetadata(schema, spec.build(), order, location.path(), creationProperties());
        } catch (IllegalArgumentException | org.apache.iceberg.exceptions.ValidationException e) {
            throw new ValidationException(
                    "Cannot create table %s: Iceberg refuses its definition. Change the DDL. %s"
                            .formatted(declared.name(), e.getMessage()),
                    e);
        }
    }

    SortOrder declaredOrder(Schema schema) {
        List<SortColumn> keyOrder = declared.primaryKey().stream()
                .map(name -> SortColumn.of(name, SortDirection.ASC))
                .toList();
        return sortOrder(schema, request.sortBy().orElse(keyOrder));
    }

    private void checkPartitioning(TableMetadata table) {
        List<PartitionTerm> stored = PartitionTerm.in(table.spec(), table.schema());
        Set<PartitionTerm> named = request.partitioning().stream()
                .map(term -> term.boundTo(table.schema()))
                .collect(Collectors.toSet());
        if (!named.isEmpty() && !named.equals(Set.copyOf(stored))) {
            throw new ValidationException(
                    "Invalid option 'partitioning' for table %s: the stored table has %s. Declare that, or leave the option out."
                            .formatted(declared.name(), stored));
        }
    }

    Map<String, String> creationProperties() {
        Map<String, String> properties = new HashMap<>(request.properties());
        properties.put(TableProperties.FORMAT_VERSION, Integer.toString(request.formatVersion()));
        // Other engines write to the table too, and know these two codecs only by Iceberg's names.
        properties.replace(TableProperties.PARQUET_COMPRESSION, "none", "uncompressed");
        properties.replace(TableProperties.PARQUET_COMPRESSION, "lz4_raw", "lz4");
        return properties;
    }

    private SortOrder sortOrder(Schema schema, List<SortColumn> columns) {
        SortOrder.Builder order = SortOrder.builderFor(schema);
        for (SortColumn column : columns) {
            NestedField field = SchemaBinder.find(schema.asStruct(), column.name())
                    .orElseGet(() -> schema.findField(column.name()));
            if (field == null || !field.type().isPrimitiveType() || schema.accessorForField(field.fieldId()) == null) {
                throw new ValidationException(
                        "Invalid option 'sort-by': table %s has no column '%s' of a simple type. Name one that it has."
                                .formatted(declared.name(), column.name()));
            }
            order.sortBy(schema.findColumnName(field.fieldId()), column.direction(), column.nullOrder());
        }
        return order.build();
    }

    void checkColumnOptions(Schema schema) {
        for (String option : request.properties().keySet()) {
            String column = WriteProperties.column(option).orElse(null);
            NestedField field = column == null ? null : schema.findField(column);
            if (column != null && (field == null || !field.type().isPrimitiveType())) {
                throw new ValidationException(
                        "Invalid option '%s': table %s has no column '%s' of a simple type. Use its stored name."
                                .formatted(option, declared.name(), column));
            }
        }
    }

    void checkSupported(TableMetadata table) {
        checkSupported(declared.name(), table);
        TableSupport.checkNotMoved(location, table);
    }

    public static void checkSupported(String name, TableMetadata table) {
        TableSupport.unsupportedFeature(table).ifPresent(feature -> {
            throw new ValidationException("Cannot write to table %s: %s is not supported. Use the engine that made it."
                    .formatted(name, feature));
        });
    }

    /** A copied table inherits {@code write.data.path}. In the original's folder, its new files would be taken for orphans. */
    public static void checkOwnDataPath(TableLocation location, TableMetadata table, Map<String, String> properties) {
        String path = properties.get(TableProperties.WRITE_DATA_LOCATION);
        if (path != null
                && FileLocations.isInside(path, table.location())
                && !FileLocations.isInside(location.path(), table.location())) {
            throw new ValidationException(
                    "Cannot write to the table at %s: it is a copy, and its '%s' lies in the original's folder %s, whose clean-up would delete the rows. Set that option to another folder, or reset it."
                            .formatted(location.path(), TableProperties.WRITE_DATA_LOCATION, table.location()));
        }
    }
}
