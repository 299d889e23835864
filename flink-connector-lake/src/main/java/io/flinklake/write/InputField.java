package io.flinklake.write;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.FlinkTypes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A field that data files hold, and where its values are in the rows to be written.
 *
 * @param path the dotted name, for messages
 * @param position the index in the enclosing Flink row; negative if every value is the field's default
 * @param children in stored order
 */
public record InputField(String path, NestedField stored, int position, LogicalType declared, List<InputField> children)
        implements Serializable {
    private static final int OMITTED = -1;

    /**
     * Pairs each stored field with its input. Fields that the input lacks are written too, because a reader would show
     * a column that is missing from a file as its initial default. Only fields of unsupported types, which have no
     * default, are left out.
     */
    public static List<InputField> of(
            String prefix, List<NestedField> stored, List<BoundField> supplied, Set<Integer> omittedIds) {
        List<Integer> suppliedIds =
                supplied.stream().map(field -> field.stored().fieldId()).toList();
        List<InputField> fields = new ArrayList<>();
        for (NestedField field : stored) {
            int position = omittedIds.contains(field.fieldId()) ? OMITTED : suppliedIds.indexOf(field.fieldId());
            Optional<LogicalType> type = position == OMITTED
                    ? FlinkTypes.of(field)
                    : Optional.of(supplied.get(position).declared());
            if (type.isEmpty()) {
                continue;
            }
            String path = prefix + field.name();
            List<InputField> children = field.type().isNestedType()
                    ? of(
                            path + ".",
                            field.type().asNestedType().fields(),
                            position == OMITTED
                                    ? List.of()
                                    : supplied.get(position).children(),
                            omittedIds)
                    : List.of();
            fields.add(new InputField(path, field, position, type.get(), children));
        }
        return fields;
    }

    /** The fields of the rows of a scan that was made by {@link SnapshotScan#ofFields} with these ids. */
    public static List<InputField> ofScan(SnapshotScan scan, List<Integer> ids) {
        List<ColumnRef> columns = scan.leafColumns();
        return IntStream.range(0, columns.size())
                .mapToObj(i -> new InputField(
                        columns.get(i).name(),
                        scan.storedField(ids.get(i)),
                        i,
                        columns.get(i).type(),
                        List.of()))
                .toList();
    }

    /** Only the fields with these ids, and the structs around them. */
    static List<InputField> leadingTo(List<Integer> ids, List<InputField> fields) {
        return fields.stream()
                .map(field -> new InputField(
                        field.path, field.stored, field.position, field.declared, leadingTo(ids, field.children)))
                .filter(field -> ids.contains(field.stored.fieldId()) || !field.children.isEmpty())
                .toList();
    }

    public static Types.StructType struct(List<InputField> fields) {
        return Types.StructType.of(fields.stream().map(InputField::written).toList());
    }

    public boolean isOmitted() {
        return position == OMITTED;
    }

    public boolean isNull(RowData row) {
        return isOmitted() ? stored.writeDefault() == null : row.isNullAt(position);
    }

    public IllegalArgumentException badValue(Object value, String reason) {
        return new IllegalArgumentException("Cannot write %s to column '%s': %s".formatted(value, path, reason));
    }

    /** Whether the field has Iceberg's type {@code unknown}, which holds only NULL and has no column in data files. */
    boolean isAlwaysNull() {
        return stored.type().typeId() == Type.TypeID.UNKNOWN;
    }

    /** Refuses a nested field that Parquet cannot store, because what it consists of has no column in data files. */
    void checkHasColumns() {
        boolean lacksColumn = stored.type().isStructType()
                ? !children.isEmpty() && children.stream().allMatch(InputField::isAlwaysNull)
                : children.stream().anyMatch(InputField::isAlwaysNull);
        if (lacksColumn) {
            throw new ValidationException(
                    "Cannot write to a table with the column '%s': its contents are of Iceberg's type unknown, which Parquet cannot store there. Give them a type, or drop the column, with the engine that added it."
                            .formatted(path));
        }
        children.forEach(InputField::checkHasColumns);
    }

    IllegalArgumentException notNull() {
        return badValue(
                "a value", "it is of Iceberg's type unknown, which holds only NULL. Give the column a type first.");
    }

    /** The stored field, less the children that are left out. */
    private NestedField written() {
        Type type = stored.type();
        if (type.isPrimitiveType()) {
            return stored;
        }
        Types.StructType parts = struct(children);
        return NestedField.from(stored)
                .ofType(type.isStructType() ? parts : collection(parts.fields()))
                .build();
    }

    private static Type collection(List<NestedField> parts) {
        NestedField first = parts.get(0);
        if (parts.size() == 1) {
            return first.isOptional()
                    ? Types.ListType.ofOptional(first.fieldId(), first.type())
                    : Types.ListType.ofRequired(first.fieldId(), first.type());
        }
        NestedField value = parts.get(1);
        return value.isOptional()
                ? Types.MapType.ofOptional(first.fieldId(), value.fieldId(), first.type(), value.type())
                : Types.MapType.ofRequired(first.fieldId(), value.fieldId(), first.type(), value.type());
    }
}
