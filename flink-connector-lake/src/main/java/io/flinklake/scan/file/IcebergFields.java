package io.flinklake.scan.file;

import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.FlinkTypes;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.TypeToMessageType;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Describes an Iceberg table's fields to the Parquet reader: by id, with their names for files that have no ids. */
public final class IcebergFields implements Serializable {
    private static final long serialVersionUID = 1L;

    /** All the table's schemas, newest first. Equality deletes may name a column that has since been dropped. */
    private final List<Schema> schemas;

    private final @Nullable NameMapping mapping;

    public IcebergFields(Table table) {
        schemas = table.schemas().values().stream()
                .sorted(Comparator.comparingInt(Schema::schemaId).reversed())
                .toList();
        String json = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        mapping = json == null ? null : NameMappingParser.fromJson(json);
    }

    public Field table(String name, List<BoundField> columns) {
        return root(name, columns.stream().map(this::field).toList());
    }

    /**
     * A table with one column for each field id. Each column is a chain: the field in its exact type, wrapped in a
     * one-field ROW for each of its ancestors.
     */
    public Field chainsTo(List<Integer> ids) {
        return root("", ids.stream().map(this::chainTo).toList());
    }

    public static List<ColumnRef> endsOfChains(Field table) {
        List<ColumnRef> ends = new ArrayList<>();
        for (Field chain : table.children()) {
            int[] path = new int[depth(chain)];
            path[0] = ends.size();
            ends.add(ColumnRef.of((RowType) table.type(), path));
        }
        return ends;
    }

    /**
     * Sets a file's identity partition values as the fallbacks of their fields. A file may omit its partition columns,
     * as those imported from Hive do.
     */
    public Field withPartitionValues(Field field, FileTask file) {
        if (file.partitionValues().isEmpty()) {
            return field;
        }
        for (FileTask.PartitionValue value : file.partitionValues()) {
            if (value.fieldId() == field.id()) {
                try {
                    return field.withFallback(
                            StoredValues.convert(stored(field.id()).type(), value.stored(), field.type()));
                } catch (ValueException e) {
                    throw new ValidationException(
                            "Cannot read partition column `%s` of %s: %s"
                                    .formatted(field.name(), file.path(), e.getMessage()),
                            e);
                }
            }
        }
        return field.withChildren(field.children().stream()
                .map(child -> withPartitionValues(child, file))
                .toList());
    }

    /** Updates the names under which a field is looked for in files. Renaming a column adds such a name. */
    public Field withCurrentNames(Field field) {
        return new Field(
                field.name(),
                field.type(),
                field.id(),
                has(field.id()) ? names(field.id()) : field.names(),
                field.fallback(),
                field.children().stream().map(this::withCurrentNames).toList());
    }

    /**
     * Whether the manifest bounds of a field can be trusted. A table with a name mapping has imported files, whose
     * bounds were copied from footers, and many writers have misordered decimals that are stored as bytes.
     */
    public boolean trustsBounds(int id) {
        return mapping == null
                || !(stored(id).type() instanceof Types.DecimalType decimal)
                || decimal.precision() <= TypeToMessageType.DECIMAL_INT64_MAX_DIGITS;
    }

    public boolean hasSchema(int id) {
        return schemas.stream().anyMatch(schema -> schema.schemaId() == id);
    }

    public boolean has(int id) {
        return schemas.stream().anyMatch(schema -> schema.findField(id) != null);
    }

    public NestedField stored(int id) {
        return schemaWith(id).findField(id);
    }

    private Schema schemaWith(int id) {
        return schemas.stream()
                .filter(schema -> schema.findField(id) != null)
                .findFirst()
                .orElseThrow(
                        () -> new ValidationException("Cannot find field id " + id + " in any schema of the table"));
    }

    private Field field(BoundField fitted) {
        return field(
                fitted.name(),
                fitted.declared(),
                fitted.stored(),
                fitted.children().stream().map(this::field).toList());
    }

    private Field field(String name, LogicalType type, NestedField stored, List<Field> children) {
        Type storedType = stored.type();
        SortableValue fallback = storedType.isPrimitiveType()
                ? StoredValues.convert(storedType, StoredValues.encode(storedType, stored.initialDefault()), type)
                : null;
        return new Field(name, type, stored.fieldId(), names(stored.fieldId()), fallback, children);
    }

    /** The field inside as many one-field rows as it has ancestors. */
    private Field chainTo(int id) {
        Schema schema = schemaWith(id);
        NestedField stored = schema.findField(id);
        LogicalType type = FlinkTypes.exact(stored.type())
                .filter(SortableValues::isSupported)
                .orElseThrow(() -> new ValidationException("Cannot apply equality deletes on column `" + stored.name()
                        + "` of type " + stored.type() + ". Compact the table with the engine that wrote them."));
        Field field = field(stored.name(), type, stored, List.of());
        Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
        for (Integer parent = parents.get(id); parent != null; parent = parents.get(parent)) {
            NestedField struct = schema.findField(parent);
            RowType row = new RowType(List.of(new RowType.RowField(field.name(), field.type())));
            field = field(struct.name(), row, struct, List.of(field));
        }
        return field;
    }

    private List<String> names(int id) {
        if (mapping != null) {
            MappedField mapped = mapping.find(id);
            return mapped == null ? List.of() : List.copyOf(mapped.names());
        }
        // The Iceberg spec has no rule without a name mapping. Accept every name that the field has had, also in lower
        // case, which is how Hive writes names.
        return schemas.stream()
                .filter(schema -> schema.findField(id) != null)
                .flatMap(schema -> {
                    String name = schema.findField(id).name();
                    String path = schema.findColumnName(id);
                    String lower = name.toLowerCase(Locale.ROOT);
                    boolean isTaken =
                            schema.findField(path.substring(0, Math.max(0, path.length() - name.length())) + lower)
                                    != null;
                    return isTaken ? Stream.of(name) : Stream.of(name, lower);
                })
                .distinct()
                .toList();
    }

    private static int depth(Field chain) {
        return chain.children().isEmpty() ? 1 : 1 + depth(chain.children().get(0));
    }

    /** Builds the top-level ROW. Duplicate names get a suffix, as two chains may start at the same struct. */
    private static Field root(String name, List<Field> columns) {
        Set<String> taken = new HashSet<>();
        List<RowType.RowField> types = columns.stream()
                .map(column -> new RowType.RowField(
                        taken.add(column.name()) ? column.name() : column.name() + "#" + columns.indexOf(column),
                        column.type()))
                .toList();
        return new Field(name, new RowType(false, types), SchemaNode.NO_ID, List.of(), null, columns);
    }
}
