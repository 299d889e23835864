package io.flinklake.catalog;

import io.flinklake.schema.FlinkTypes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Stores the parts of a DDL that Iceberg's schema cannot express, such as computed columns and the watermark, as table
 * properties. Iceberg's schema remains the source of truth: columns are referenced by field id, and entries that
 * another engine's schema change has invalidated are ignored.
 */
final class StoredDdl {
    static final String PREFIX = "lake.ddl.";

    private static final String VERSION = "version";
    private static final String CURRENT = "1";
    private static final String WATERMARK_COLUMN = "watermark.column";
    private static final String WATERMARK_EXPRESSION = "watermark.expression";
    private static final String KEY_NAME = "key.name";
    private static final String KEY_ORDER = "key.field-ids";

    private final org.apache.iceberg.Schema stored;
    private final Map<String, String> entries;
    private final StoredExpressions expressions;

    /** Reads the stored DDL. One that a later release wrote in an unknown format is ignored. */
    StoredDdl(org.apache.iceberg.Schema stored, Map<String, String> properties) {
        this.stored = stored;
        this.entries = isKnown(properties) ? PropertyUtil.propertiesWithPrefix(properties, PREFIX) : Map.of();
        this.expressions = new StoredExpressions(stored, PropertyUtil.propertiesWithPrefix(entries, "name."));
    }

    static void checkKnown(String table, Map<String, String> properties) {
        if (!isKnown(properties)) {
            throw new ValidationException(
                    "Cannot alter table %s: a later release has stored its definition. Use that release."
                            .formatted(table));
        }
    }

    static Map<String, String> toProperties(ResolvedSchema declared, org.apache.iceberg.Schema stored) {
        Map<String, String> entries = new HashMap<>(Map.of(VERSION, CURRENT));
        int before = 0;
        int count = 0;
        for (Column column : declared.getColumns()) {
            NestedField field = stored.asStruct().field(column.getName());
            if (!column.isPhysical()) {
                putVirtual(entries, "column." + count++ + ".", column, before);
            } else if (field != null) {
                before = field.fieldId();
                LogicalType type = column.getDataType().getLogicalType().copy(true);
                if (FlinkTypes.of(field.type())
                        .filter(natural -> !natural.equals(type))
                        .isPresent()) {
                    entries.put("field." + before + ".type", type.asSerializableString());
                    entries.put("field." + before + ".stored-type", field.type().toString());
                }
            }
        }
        declared.getWatermarkSpecs().forEach(watermark -> {
            entries.put(WATERMARK_COLUMN, EncodingUtils.escapeIdentifier(watermark.getRowtimeAttribute()));
            entries.put(WATERMARK_EXPRESSION, watermark.getWatermarkExpression().asSerializableString());
        });
        String text = String.join(" ", entries.values());
        stored.columns().stream()
                .filter(field -> text.contains(EncodingUtils.escapeIdentifier(field.name())))
                .forEach(field -> entries.put("name." + field.fieldId(), field.name()));
        declared.getPrimaryKey().ifPresent(key -> {
            entries.put(KEY_NAME, key.getName());
            entries.put(
                    KEY_ORDER,
                    key.getColumns().stream()
                            .map(name -> Integer.toString(
                                    stored.asStruct().field(name).fieldId()))
                            .collect(Collectors.joining(",")));
        });
        return entries.entrySet().stream()
                .collect(Collectors.toMap(entry -> PREFIX + entry.getKey(), Map.Entry::getValue));
    }

    /** Builds a Flink schema with all columns and the watermark, but without the primary key. */
    Schema.Builder columns() {
        Schema.Builder schema = Schema.newBuilder();
        List<String> left = new ArrayList<>();
        for (int i = 0; entries.containsKey("column." + i + ".name"); i++) {
            left.add("column." + i + ".");
        }
        addVirtual(schema, left, "0");
        for (NestedField field : stored.columns()) {
            // An unsupported type is shown as BYTES, so the table can still be listed and dropped. The connector
            // refuses to read such a column, and names it in the error.
            LogicalType type = declaredType(field)
                    .or(() -> FlinkTypes.of(field.type()))
                    .orElse(DataTypes.BYTES().getLogicalType());
            schema.column(field.name(), DataTypes.of(type.copy(field.isOptional())))
                    .withComment(field.doc());
            addVirtual(schema, left, Integer.toString(field.fieldId()));
        }
        addVirtual(schema, left, null);
        watermark().ifPresent(watermark -> schema.watermark(watermark.column(), watermark.expression()));
        return schema;
    }

    void addKey(Schema.Builder schema, List<String> key) {
        if (!key.isEmpty()) {
            schema.primaryKeyNamed(entries.getOrDefault(KEY_NAME, "PK_" + String.join("_", key)), key);
        }
    }

    /** Returns the identifier fields in their declared order, or none if one is nested, which Flink cannot declare. */
    List<String> key() {
        List<String> order = List.of(entries.getOrDefault(KEY_ORDER, "").split(",", -1));
        List<String> key = stored.columns().stream()
                .filter(field -> stored.identifierFieldIds().contains(field.fieldId()))
                .sorted(Comparator.comparingInt(field -> order.indexOf(Integer.toString(field.fieldId()))))
                .map(NestedField::name)
                .toList();
        return key.size() == stored.identifierFieldIds().size() ? key : List.of();
    }

    record Watermark(String column, String expression) {}

    Optional<Watermark> watermark() {
        return expressions
                .current(entries.get(WATERMARK_COLUMN))
                .map(quoted -> quoted.substring(1, quoted.length() - 1).replace("``", "`"))
                .filter(this::canBeRowtime)
                .flatMap(column -> expressions
                        .current(entries.get(WATERMARK_EXPRESSION))
                        .map(text -> new Watermark(column, text)));
    }

    private boolean canBeRowtime(String column) {
        NestedField field = stored.asStruct().field(column);
        if (field != null) {
            return declaredType(field).isPresent();
        }
        for (int i = 0; entries.containsKey("column." + i + ".name"); i++) {
            if (column.equals(entries.get("column." + i + ".name"))) {
                return isAlive("column." + i + ".");
            }
        }
        return false;
    }

    private boolean isAlive(String column) {
        String expression = entries.get(column + "expression");
        return stored.asStruct().field(entries.get(column + "name")) == null
                && (expression == null || expressions.current(expression).isPresent());
    }

    private Optional<LogicalType> declaredType(NestedField field) {
        String prefix = "field." + field.fieldId();
        return Optional.ofNullable(entries.get(prefix + ".type"))
                .filter(any -> field.type().toString().equals(entries.get(prefix + ".stored-type")))
                .map(text -> LogicalTypeParser.parse(text, StoredDdl.class.getClassLoader()));
    }

    /**
     * Adds the computed and metadata columns that were declared after a physical column.
     *
     * @param fieldId the field id of that physical column; null to add all remaining columns
     */
    private void addVirtual(Schema.Builder schema, List<String> left, @Nullable String fieldId) {
        List<String> due = left.stream()
                .filter(column -> fieldId == null || fieldId.equals(entries.get(column + "after")))
                .toList();
        left.removeAll(due);
        for (String column : due.stream().filter(this::isAlive).toList()) {
            String name = entries.get(column + "name");
            expressions
                    .current(entries.get(column + "expression"))
                    .ifPresentOrElse(
                            expression -> schema.columnByExpression(name, expression),
                            () -> schema.columnByMetadata(
                                    name,
                                    entries.get(column + "type"),
                                    entries.get(column + "metadata-key"),
                                    Boolean.parseBoolean(entries.get(column + "virtual"))));
            schema.withComment(entries.get(column + "comment"));
        }
    }

    private static void putVirtual(Map<String, String> entries, String prefix, Column column, int before) {
        entries.put(prefix + "name", column.getName());
        entries.put(prefix + "after", Integer.toString(before));
        column.getComment().ifPresent(comment -> entries.put(prefix + "comment", comment));
        if (column instanceof Column.ComputedColumn computed) {
            entries.put(prefix + "expression", computed.getExpression().asSerializableString());
        } else if (column instanceof Column.MetadataColumn metadata) {
            entries.put(prefix + "type", column.getDataType().getLogicalType().asSerializableString());
            entries.put(prefix + "virtual", Boolean.toString(metadata.isVirtual()));
            metadata.getMetadataKey().ifPresent(key -> entries.put(prefix + "metadata-key", key));
        }
    }

    private static boolean isKnown(Map<String, String> properties) {
        return properties.getOrDefault(PREFIX + VERSION, CURRENT).equals(CURRENT);
    }
}
