package io.flinklake.maintenance.adopt;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.folder.HivePartitions;
import io.flinklake.schema.HistoryDefaults;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Infers a table from the files to import. It has the union of their columns, each nullable and of the widest type that
 * any file gives it.
 */
final class InferredTable {
    private static final int FORMAT_VERSION = 3;
    private static final int FIRST_RESERVED_ID = Integer.MAX_VALUE - 200;

    private final Map<String, Column> columns = new LinkedHashMap<>();
    private final Map<String, Set<String>> folders = new LinkedHashMap<>();
    private final Set<Integer> takenIds = new HashSet<>();
    private int lastId;

    private static final class Column {
        final Map<String, Column> children = new LinkedHashMap<>();
        StoredColumn widest;
        boolean hasValues;
        int id = SchemaNode.NO_ID;

        Column(StoredColumn first) {
            widest = first;
        }
    }

    private InferredTable() {}

    /**
     * Infers the table's metadata. Files with conflicting schemas are not refused here, but later, when each file is
     * validated against the result.
     */
    static TableMetadata of(SourceFolder source, String location) {
        InferredTable table = new InferredTable();
        for (FileTask file : source.files()) {
            source.inspect(file, parquet -> {
                table.merge(table.columns, StoredColumn.allOf(parquet), parquet.footer());
                return file;
            });
            source.foldersBelow(file)
                    .forEach((name, value) -> table.folders
                            .computeIfAbsent(name, any -> new HashSet<>())
                            .add(value));
        }
        try {
            return table.metadata(location);
        } catch (IllegalArgumentException | org.apache.iceberg.exceptions.ValidationException e) {
            throw new ValidationException(
                    "Cannot import %s: Iceberg refuses a table of its columns. Create the table first. %s"
                            .formatted(source.location(), e.getMessage()),
                    e);
        }
    }

    private void merge(Map<String, Column> known, List<StoredColumn> stored, Footer footer) {
        for (StoredColumn next : stored) {
            Column column = known.computeIfAbsent(fold(next.name()), any -> new Column(next));
            if (!next.isBlank(footer)) {
                boolean isWider = next.primitive() != null
                        && column.widest.readsAs(next.primitive())
                        && !next.readsAs(requireNonNull(column.widest.primitive()));
                column.widest = isWider || !column.hasValues ? next : column.widest;
                column.hasValues = true;
            }
            // Readers match columns by field id if the file has ids, so the table adopts the file's ids.
            int id = next.node().id();
            if (column.id == SchemaNode.NO_ID && id > 0 && id < FIRST_RESERVED_ID && takenIds.add(id)) {
                column.id = id;
                lastId = Math.max(lastId, id);
            }
            if (next.kind() == column.widest.kind()) {
                merge(column.children, next.children(), footer);
            }
        }
    }

    private TableMetadata metadata(String location) {
        List<NestedField> fields = fields(columns);
        Set<String> partitions = new LinkedHashSet<>();
        folders.forEach((name, values) -> {
            NestedField field = fields.stream()
                    .filter(each -> each.name().equalsIgnoreCase(name))
                    .findFirst()
                    .orElse(null);
            if (field == null) {
                field = NestedField.optional(++lastId, name, HivePartitions.inferType(values));
                fields.add(field);
            }
            partitions.add(field.name());
        });
        Schema schema = new Schema(fields);
        PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
        partitions.forEach(spec::identity);
        // TableMetadata.newTableMetadata would reassign the field ids.
        return TableMetadata.buildFromEmpty(FORMAT_VERSION)
                .assignUUID()
                .setLocation(location)
                .setCurrentSchema(schema, lastId)
                .setDefaultPartitionSpec(spec.build())
                .setDefaultSortOrder(SortOrder.unsorted())
                .setProperties(Map.of(TableProperties.PARQUET_COMPRESSION, "zstd"))
                .setProperties(HistoryDefaults.PROPERTIES)
                .build();
    }

    private List<NestedField> fields(Map<String, Column> group) {
        group.values().stream().filter(column -> column.id == SchemaNode.NO_ID).forEach(column -> column.id = ++lastId);
        List<NestedField> fields = new ArrayList<>();
        group.values()
                .forEach(column -> fields.add(NestedField.optional(column.id, column.widest.name(), type(column))));
        return fields;
    }

    private Type type(Column column) {
        List<NestedField> parts = fields(column.children);
        return switch (column.widest.kind()) {
            case STRUCT -> Types.StructType.of(parts);
            case LIST ->
                Types.ListType.ofOptional(parts.get(0).fieldId(), parts.get(0).type());
            case MAP ->
                Types.MapType.ofOptional(
                        parts.get(0).fieldId(),
                        parts.get(1).fieldId(),
                        parts.get(0).type(),
                        parts.get(1).type());
            default -> requireNonNull(column.widest.primitive());
        };
    }

    private static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
