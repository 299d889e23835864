package io.flinklake.catalog;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getLength;

import io.flinklake.index.IndexDefinition;
import io.flinklake.schema.IcebergTypes;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.schema.WriteProperties;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Applies ALTER TABLE's changes to physical columns. It refuses any change that existing rows might violate. */
final class ColumnChanges {
    private static final List<LogicalTypeRoot> INTEGERS =
            List.of(LogicalTypeRoot.TINYINT, LogicalTypeRoot.SMALLINT, LogicalTypeRoot.INTEGER, LogicalTypeRoot.BIGINT);

    private final String name;
    private final Table table;
    private final ResolvedSchema wanted;

    ColumnChanges(String name, Table table, ResolvedSchema wanted) {
        this.name = name;
        this.table = table;
        this.wanted = wanted;
    }

    void apply(TableChange change) {
        UpdateSchema update = table.updateSchema();
        if (change instanceof TableChange.AddColumn add && add.getColumn().isPhysical()) {
            Column column = add.getColumn();
            add(
                    update,
                    null,
                    column.getName(),
                    column.getDataType().getLogicalType(),
                    column.getComment().orElse(null));
        } else if (change instanceof TableChange.DropColumn drop && field(drop.getColumnName()) != null) {
            checkUnused(drop.getColumnName(), Objects.requireNonNull(field(drop.getColumnName())));
            if (table.schema().identifierFieldNames().contains(drop.getColumnName())) {
                // Flink never drops a primary key column, so these identifier fields were set by another engine.
                update.setIdentifierFields(List.of());
            }
            update.deleteColumn(drop.getColumnName());
        } else if (change instanceof FieldChange nested) {
            changeField(update, nested);
        } else if (change instanceof TableChange.ModifyColumn modify) {
            modify(update, modify.getOldColumn(), modify.getNewColumn(), modify);
        } else if (change instanceof TableChange.DropConstraint) {
            update.setIdentifierFields(List.of());
        } else if (change instanceof TableChange.AddUniqueConstraint
                || change instanceof TableChange.ModifyUniqueConstraint) {
            List<String> key = wanted.getPrimaryKey().orElseThrow().getColumns();
            for (String column : key) {
                // Safe, because Alteration validates the existing rows before the change is committed.
                update.allowIncompatibleChanges().requireColumn(column);
            }
            update.setIdentifierFields(key);
        }
        if (!update.apply().sameSchema(table.schema())) {
            NameMapping before = nameMapping();
            Schema old = table.schema();
            Map<String, String> properties = table.properties();
            update.commit();
            moveColumnProperties(old, properties);
            NameMapping after = nameMapping();
            if (before != null && after != null) {
                checkKeepsNames(before.asMappedFields(), after);
            }
        }
    }

    /**
     * Renames or removes per-column properties, so that they follow their column's field id. Iceberg itself moves only
     * some of them, and none for the fields of a renamed struct.
     */
    private void moveColumnProperties(Schema old, Map<String, String> before) {
        Set<String> removed = new HashSet<>();
        Map<String, String> moved = new HashMap<>();
        before.forEach((property, value) -> WriteProperties.column(property).ifPresent(column -> {
            NestedField field = old.findField(column);
            String now = field == null ? column : table.schema().findColumnName(field.fieldId());
            if (!column.equals(now)) {
                removed.add(property);
                if (now != null) {
                    moved.put(property.substring(0, property.length() - column.length()) + now, value);
                }
            }
        }));
        if (!removed.isEmpty()) {
            UpdateProperties update = table.updateProperties();
            removed.forEach(update::remove);
            moved.forEach(update::set);
            update.commit();
        }
    }

    /** Puts the stored columns into the order of the new DDL. */
    void order() {
        List<String> names = wanted.getColumns().stream()
                .filter(Column::isPhysical)
                .map(Column::getName)
                .filter(column -> field(column) != null)
                .toList();
        if (!names.equals(
                table.schema().columns().stream().map(NestedField::name).toList())) {
            UpdateSchema update = table.updateSchema();
            for (int i = names.size() - 1; i >= 0; i--) {
                update.moveFirst(names.get(i));
            }
            update.commit();
        }
    }

    private void changeField(UpdateSchema update, FieldChange change) {
        String path = String.join(".", change.path());
        NestedField field = table.schema().findField(path);
        if (field == null) {
            throw refusal(path, "another writer has just removed it. Check the table");
        } else if (change.newName() != null) {
            update.renameColumn(path, change.newName());
        } else {
            checkUnused(path, field);
            update.deleteColumn(path);
        }
    }

    private void modify(UpdateSchema update, Column old, Column next, TableChange change) {
        if (old.isPhysical() != next.isPhysical()) {
            throw refusal(
                    old.getName(),
                    "a stored column and a computed one cannot become each other. Drop it, and add it again");
        }
        if (!old.isPhysical()) {
            return;
        }
        NestedField field = field(old.getName());
        if (field == null) {
            throw refusal(old.getName(), "another writer has just removed it. Check the table");
        }
        if (change instanceof TableChange.ModifyColumnName) {
            update.renameColumn(old.getName(), next.getName());
        } else if (change instanceof TableChange.ModifyColumnComment) {
            update.updateColumnDoc(old.getName(), next.getComment().orElse(null));
        } else {
            widen(
                    update,
                    field,
                    old.getDataType().getLogicalType(),
                    next.getDataType().getLogicalType());
        }
    }

    private void add(
            UpdateSchema update, @Nullable String parent, String column, LogicalType type, @Nullable String comment) {
        if (!type.isNullable()) {
            throw refusal(column, "the rows already written have no value for it. Add it without NOT NULL");
        }
        update.addColumn(parent, column, storedType(column, type), comment);
    }

    private void widen(UpdateSchema update, NestedField field, LogicalType from, LogicalType to) {
        String path = table.schema().findColumnName(field.fieldId());
        if (from.isNullable() && !to.isNullable()) {
            throw refusal(path, "it may hold NULL. Leave out NOT NULL");
        }
        if (!from.isNullable() && to.isNullable()) {
            update.makeColumnOptional(path);
        }
        if (from.copy(true).equals(to.copy(true))) {
            return;
        }
        if (from instanceof RowType old
                && to instanceof RowType next
                && next.getFieldNames().containsAll(old.getFieldNames())) {
            for (RowType.RowField child : next.getFields()) {
                int index = old.getFieldIndex(child.getName());
                if (index < 0) {
                    add(
                            update,
                            path,
                            child.getName(),
                            child.getType(),
                            child.getDescription().orElse(null));
                } else {
                    widen(
                            update,
                            field.type().asStructType().field(child.getName()),
                            old.getTypeAt(index),
                            child.getType());
                }
            }
        } else if (to.is(from.getTypeRoot()) && to.isAnyOf(LogicalTypeRoot.ARRAY, LogicalTypeRoot.MAP)) {
            for (int i = 0; i < to.getChildren().size(); i++) {
                widen(
                        update,
                        field.type().asNestedType().fields().get(i),
                        from.getChildren().get(i),
                        to.getChildren().get(i));
            }
        } else if (!field.type().isPrimitiveType() || isNarrower(to, from)) {
            throw cannotBecome(path, from, to);
        } else if (!to.is(LogicalTypeFamily.TIMESTAMP) || !SchemaBinder.canRead(to, field.type())) {
            // A timestamp that the stored type can serve skips this promotion. It keeps its stored precision and is
            // only declared with a lower one, as a watermark column requires.
            Type next = storedType(path, to);
            if (!next.isPrimitiveType() || !TypeUtil.isPromotionAllowed(field.type(), next.asPrimitiveType())) {
                throw cannotBecome(path, from, to);
            }
            update.updateColumn(path, next.asPrimitiveType());
        } else if (storedType(path, to).typeId() == Type.TypeID.TIMESTAMP_NANO
                && field.type().typeId() == Type.TypeID.TIMESTAMP) {
            throw cannotBecome(path, from, to);
        }
    }

    private static boolean isNarrower(LogicalType to, LogicalType from) {
        if (INTEGERS.contains(from.getTypeRoot())) {
            return INTEGERS.indexOf(to.getTypeRoot()) < INTEGERS.indexOf(from.getTypeRoot());
        }
        boolean strings = (from.is(LogicalTypeFamily.CHARACTER_STRING) && to.is(LogicalTypeFamily.CHARACTER_STRING))
                || (from.is(LogicalTypeFamily.BINARY_STRING) && to.is(LogicalTypeFamily.BINARY_STRING));
        return strings && (getLength(to) < getLength(from) || to.is(LogicalTypeRoot.CHAR));
    }

    private void checkUnused(String column, NestedField dropped) {
        int id = dropped.fieldId();
        if (dropped.type().isNestedType()) {
            dropped.type().asNestedType().fields().forEach(part -> checkUnused(column, part));
        }
        for (IndexDefinition index : IndexDefinition.allIn(table.properties())) {
            if (index.fieldIds().contains(id)) {
                throw refusal(column, "index '" + index.name() + "' holds it. Drop the index first");
            }
        }
        if (table.sortOrder().fields().stream().anyMatch(field -> field.sourceId() == id)) {
            throw refusal(column, "the table is sorted by it. Change 'sort-by' first");
        }
        if (table.specs().values().stream()
                .anyMatch(spec -> !spec.getFieldsBySourceId(id).isEmpty())) {
            throw refusal(column, "the table is or was partitioned by it. Keep it");
        }
    }

    /**
     * Refuses a change that moves a name to another column in the name mapping. Imported files without field ids are
     * read by name, so that column would get the old column's values.
     */
    private void checkKeepsNames(@Nullable MappedFields before, NameMapping after) {
        for (MappedField field : before == null ? List.<MappedField>of() : before.fields()) {
            MappedField kept = field.id() == null ? field : after.find(field.id());
            for (String known : field.names()) {
                if (kept != null && !kept.names().contains(known)) {
                    throw refusal(known, "imported files may hold another column under that name. Choose another name");
                }
            }
            checkKeepsNames(field.nestedMapping(), after);
        }
    }

    private @Nullable NameMapping nameMapping() {
        String json = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        return json == null ? null : NameMappingParser.fromJson(json);
    }

    private Type storedType(String column, LogicalType type) {
        RowType row = new RowType(List.of(new RowType.RowField(column, type)));
        return IcebergTypes.of(name, row, TableUtil.formatVersion(table))
                .fields()
                .get(0)
                .type();
    }

    private @Nullable NestedField field(String column) {
        return table.schema().asStruct().field(column);
    }

    private ValidationException cannotBecome(String column, LogicalType from, LogicalType to) {
        return refusal(
                column,
                "%s cannot become %s without rewriting data. Choose a wider type, or add a column"
                        .formatted(from.asSummaryString(), to.asSummaryString()));
    }

    private ValidationException refusal(String column, String reason) {
        return new ValidationException("Cannot alter column '%s' of table %s: %s.".formatted(column, name, reason));
    }
}
