package io.flinklake.maintenance.adopt;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.convert.LegacyTimes;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.schema.FlinkTypes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Binds one file's columns to a table's fields as Iceberg's readers do: by field id if the file has ids, and otherwise
 * by exact name.
 */
final class FileBinding {
    /** A primitive field of the table that the file stores outside any list or map. */
    record Leaf(NestedField field, StoredColumn stored, ColumnRef column) {}

    private final ParquetFile file;
    private final boolean hasIds;
    private final Set<Integer> constantIds;
    private final IdentityHashMap<StoredColumn, NestedField> matches = new IdentityHashMap<>();
    private final Map<Integer, Leaf> leaves = new LinkedHashMap<>();
    private final List<StoredColumn> columns;
    private final RowType rowType;
    private final Field root;

    /**
     * Binds the file's columns, and refuses a file that is incompatible with the schema.
     *
     * @param constantIds the fields that the file may lack, because its partition supplies their values
     */
    FileBinding(ParquetFile file, Schema schema, NameMapping mapping, Set<Integer> constantIds) {
        this.file = file;
        this.constantIds = constantIds;
        this.hasIds = file.fieldIds().stream().anyMatch(id -> id != SchemaNode.NO_ID);
        this.columns = StoredColumn.allOf(file);
        this.rowType = new RowType(false, match("", columns, schema.columns(), mapping.asMappedFields()));
        this.root = Field.named("", rowType);
        collectLeaves(columns, new int[0]);
    }

    Collection<Leaf> leaves() {
        return leaves.values();
    }

    @Nullable
    Leaf leaf(int fieldId) {
        return leaves.get(fieldId);
    }

    List<ZoneMap> zones() {
        return file.zoneMaps(root, leaves.values().stream().map(Leaf::column).toList());
    }

    FileScan scan(ColumnRef column) {
        return file.scan(root, List.of(column), Filter.all(), RowScope.WHOLE_FILE);
    }

    /**
     * Validates the values of the columns that Iceberg might misread, by reading them. Those are columns that may hold
     * NULL although the table requires a value, columns of an incompatible type that the footer claims are all NULL,
     * and columns in Spark's legacy calendar.
     */
    void checkValues(List<ZoneMap> zones) {
        for (int i = 0; i < columns.size(); i++) {
            StoredColumn stored = columns.get(i);
            ColumnRef column = ColumnRef.of(rowType, i);
            boolean mayBreakNotNull = stored.withDescendants()
                            .anyMatch(part -> part.optional() && fieldOf(part).isRequired())
                    && !zones.stream().allMatch(zone -> zone.column(column).nullCount() == 0);
            boolean mayBeMisread = stored.withDescendants()
                    .filter(part -> part.node().isLeaf())
                    .anyMatch(part -> !part.readsAs(fieldOf(part).type())
                            || LegacyTimes.isOldCalendar(part.node(), file.footer()));
            if (mayBreakNotNull || mayBeMisread) {
                try (FileScan scan = scan(column)) {
                    while (scan.next() != null) {
                        // Reading is the check: the reader throws on an invalid value.
                    }
                }
            }
        }
    }

    private NestedField fieldOf(StoredColumn column) {
        return requireNonNull(matches.get(column));
    }

    /**
     * Matches sibling columns to the table's fields. The returned fields have the file's names and the table's types.
     */
    private List<RowType.RowField> match(
            String prefix, List<StoredColumn> stored, List<NestedField> fields, @Nullable MappedFields mapping) {
        Map<Integer, NestedField> unmatched = new LinkedHashMap<>();
        fields.forEach(field -> unmatched.put(field.fieldId(), field));
        List<RowType.RowField> types = new ArrayList<>();
        for (StoredColumn column : stored) {
            if (prefix.isEmpty() && MetadataColumns.isMetadataColumn(column.name())) {
                throw new IncompatibleFileException(
                        "Iceberg reserves the name of its column `%s`. Copy the rows with INSERT instead."
                                .formatted(column.name()));
            }
            Integer id = idOf(column, fields, mapping);
            NestedField field = id == null ? null : unmatched.remove(id);
            if (field == null) {
                throw new IncompatibleFileException(
                        "the table has no column for its `%s`. Names must match in case, and be in the table's name mapping. Add the column, or copy the rows with INSERT."
                                .formatted(column.path()));
            }
            if (!column.readsAs(field.type())
                    && !(column.isBlank(file.footer()) && field.type().isPrimitiveType())) {
                throw new IncompatibleFileException(
                        "column `%s` is stored as %s, which Iceberg does not read as the table's %s. Copy the rows with INSERT instead."
                                .formatted(column.path(), column.node().describe(), field.type()));
            }
            matches.put(column, field);
            MappedField mapped = mapping == null ? null : mapping.field(field.fieldId());
            types.add(new RowType.RowField(
                    column.name(),
                    type(column, field.type(), mapped == null ? null : mapped.nestedMapping())
                            .copy(field.isOptional())));
        }
        for (NestedField field : unmatched.values()) {
            if (field.isRequired() && field.initialDefault() == null && !constantIds.contains(field.fieldId())) {
                throw new IncompatibleFileException(
                        "it lacks the required column `%s%s`. Make the column nullable, or copy the rows with INSERT."
                                .formatted(prefix, field.name()));
            }
        }
        return types;
    }

    private @Nullable Integer idOf(StoredColumn column, List<NestedField> fields, @Nullable MappedFields mapping) {
        Integer mapped = mapping == null ? null : mapping.id(column.name());
        if (!hasIds) {
            return mapped;
        }
        Integer named = fields.stream()
                .filter(field -> field.name().equals(column.name()))
                .map(NestedField::fieldId)
                .findFirst()
                .orElse(mapped);
        int id = column.node().id();
        if (named != null && named != id) {
            throw new IncompatibleFileException(
                    "its column `%s` has %s, but the table's has field id %s, and readers go by ids. Import it into a new table by its path, or copy the rows with INSERT."
                            .formatted(
                                    column.path(), id == SchemaNode.NO_ID ? "no field id" : "field id " + id, named));
        }
        return named;
    }

    private LogicalType type(StoredColumn column, Type type, @Nullable MappedFields mapping) {
        if (type.isPrimitiveType()) {
            return FlinkTypes.exact(type).orElseThrow();
        }
        List<RowType.RowField> parts = match(
                column.path() + ".", column.children(), type.asNestedType().fields(), mapping);
        return switch (type.typeId()) {
            case LIST -> new ArrayType(parts.get(0).getType());
            case MAP -> new MapType(parts.get(0).getType(), parts.get(1).getType());
            default -> new RowType(parts);
        };
    }

    private void collectLeaves(List<StoredColumn> group, int[] parent) {
        for (int i = 0; i < group.size(); i++) {
            StoredColumn column = group.get(i);
            int[] path = Arrays.copyOf(parent, parent.length + 1);
            path[parent.length] = i;
            if (column.primitive() != null) {
                leaves.put(fieldOf(column).fieldId(), new Leaf(fieldOf(column), column, ColumnRef.of(rowType, path)));
            } else if (column.kind() == Type.TypeID.STRUCT) {
                collectLeaves(column.children(), path);
            }
        }
    }
}
