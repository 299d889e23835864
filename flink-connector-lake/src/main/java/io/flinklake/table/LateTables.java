package io.flinklake.table;

import static java.util.Objects.requireNonNull;

import io.flinklake.catalog.metastore.Metastore;
import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.Warehouse;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.table.options.TableNames;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.StoredDefinition;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Finds or creates the table to which a streaming sink diverts late changes. */
final class LateTables {
    private LateTables() {}

    /** Returns null unless the options ask for diversion. */
    static @Nullable LateTable of(TableDefinition table, WritePlan main) {
        if (table.options().get(LakeOptions.WATERLINE_ON_LATE) != LakeOptions.OnLate.DIVERT
                || !table.options().get(LakeOptions.WATERLINE_ENFORCE)) {
            return null;
        }
        String name = table.options()
                .getOptional(LakeOptions.WATERLINE_LATE_TABLE)
                .orElseThrow(() ->
                        invalid(table, "it is missing, but 'waterline.on-late' is 'divert'. Name a table or a path"));
        RowType columns = table.declared().rowType();
        if (columns.getFieldNames().contains(LateTable.CHANGE_TYPE)) {
            throw invalid(
                    table,
                    "the late table adds the column _change_type, which this table has already. Rename that column");
        }
        List<RowType.RowField> fields = new ArrayList<>();
        columns.getFields()
                .forEach(field -> fields.add(
                        new RowType.RowField(field.getName(), field.getType().copy(true))));
        fields.add(new RowType.RowField(LateTable.CHANGE_TYPE, VarCharType.STRING_TYPE));
        WriteRequest request = new WriteRequest(
                new DeclaredTable(name, new RowType(false, fields), List.of(), List.of()),
                table.options().get(LakeOptions.FORMAT_VERSION),
                Optional.empty(),
                Map.of(DeclaredTable.APPEND_ONLY, "true"),
                new WriteRequest.Insert(WriteRequest.Mode.APPEND, Map.of(), Set.of(), ZoneOffset.UTC),
                WaterlineRules.Request.DEFAULT,
                List.of());
        TableLocation location = locate(table, main.location(), name, request);
        if (location.path().equals(main.location().path())) {
            throw invalid(table, "it names the sink's own table. Name another one");
        }
        Optional<Table> stored = location.loadIfIceberg();
        WritePlan plan;
        try {
            plan = WritePlan.of(location, request);
        } catch (ValidationException e) {
            throw stored.isEmpty() ? e : misfit(table, name, fields, stored);
        }
        if (!plan.validation().keyIds().isEmpty() || plan.waterline().planned() != null) {
            throw misfit(table, name, fields, stored);
        }
        return new LateTable(plan, columns);
    }

    private static TableLocation locate(TableDefinition table, TableLocation main, String name, WriteRequest request) {
        if (TableNames.isPath(name)) {
            return main.at(name);
        }
        CatalogConfig catalog = table.catalog();
        if (catalog == null) {
            throw invalid(table, "a table with a 'path' has no catalog in which to find " + name + ". Give a path");
        }
        Map<String, String> options = table.options().toMap();
        ObjectPath path = TableNames.parse(
                name,
                options.getOrDefault(CatalogOptions.SOURCE.key(), catalog.name()),
                requireNonNull(options.get(CatalogOptions.DATABASE.key())));
        Metastore metastore = Metastore.of(catalog);
        if (!metastore.hasTable(path.getDatabaseName(), Warehouse.checked(path.getObjectName()))) {
            if (!metastore.hasDatabase(path.getDatabaseName())) {
                throw invalid(table, "there is no database " + path.getDatabaseName() + ". Create it first");
            }
            metastore.createTable(
                    path.getDatabaseName(), path.getObjectName(), new StoredDefinition(main, request).newTable());
        }
        return TableLocation.inCatalog(catalog, path.getDatabaseName(), path.getObjectName());
    }

    private static ValidationException misfit(
            TableDefinition table, String name, List<RowType.RowField> needed, Optional<Table> stored) {
        return invalid(
                table,
                "%s must be writable, have the columns %s, and have no primary key or waterline. Its columns are %s. Change it with ALTER TABLE, or name a new table"
                        .formatted(
                                name,
                                needed.stream()
                                        .map(RowType.RowField::asSummaryString)
                                        .toList(),
                                stored.stream()
                                        .flatMap(found -> found.schema().columns().stream())
                                        .map(column -> column.name() + " " + column.type())
                                        .toList()));
    }

    private static ValidationException invalid(TableDefinition table, String reason) {
        return new ValidationException("Invalid option 'waterline.late-table' of table %s: %s."
                .formatted(table.declared().name(), reason));
    }
}
