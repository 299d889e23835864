package io.flinklake.parquet.column;

import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.value.SortableValue;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * A field of a table, and how to find it in a file.
 *
 * @param id the field id, used if the file has ids; {@link SchemaNode#NO_ID} to match by name in every file
 * @param names the names to look for when not matching by id. A field with an id needs an exact match; one without
 *     falls back to ignoring case
 * @param fallback the value in a file that lacks the field; null for NULL
 * @param children a row's fields, an array's element, a map's key and value, or a multiset's element and count
 */
public record Field(
        String name,
        LogicalType type,
        int id,
        List<String> names,
        @Nullable SortableValue fallback,
        List<Field> children)
        implements Serializable {

    /** A field that is found by its name, as are those inside it. */
    public static Field named(String name, LogicalType type) {
        List<LogicalType> types = childTypes(type);
        List<Field> children = IntStream.range(0, types.size())
                .mapToObj(i -> named(childName(type, i), types.get(i)))
                .toList();
        return new Field(name, type, SchemaNode.NO_ID, List.of(name), null, children);
    }

    /** The types of {@link #children}. */
    public static List<LogicalType> childTypes(LogicalType type) {
        return type instanceof MultisetType multiset
                ? List.of(multiset.getElementType(), new IntType(false))
                : type.getChildren();
    }

    public static String childName(LogicalType type, int child) {
        return switch (type.getTypeRoot()) {
            case ROW, STRUCTURED_TYPE -> LogicalTypeChecks.getFieldNames(type).get(child);
            case MAP, MULTISET -> child == 0 ? "key" : "value";
            default -> "element";
        };
    }

    /** This field with the same value in every row, whatever the file holds. */
    public Field asConstant(@Nullable SortableValue value) {
        return new Field(name, type, SchemaNode.NO_ID, List.of(), value, children);
    }

    public boolean isConstant() {
        return id == SchemaNode.NO_ID && names.isEmpty();
    }

    public Field withFallback(@Nullable SortableValue value) {
        return new Field(name, type, id, names, value, children);
    }

    public Field withChildren(List<Field> replaced) {
        return new Field(name, type, id, names, fallback, List.copyOf(replaced));
    }

    public Field at(List<Integer> path) {
        Field field = this;
        for (int position : path) {
            field = field.children.get(position);
        }
        return field;
    }
}
