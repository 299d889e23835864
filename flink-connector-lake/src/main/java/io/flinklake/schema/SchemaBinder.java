package io.flinklake.schema;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;

/**
 * Binds a DDL's columns to a stored schema by name, or rejects the DDL. It checks only types. Problems that depend on
 * values, such as a NULL in a required field or an int too large for TINYINT, are found at run time.
 */
public final class SchemaBinder {
    private final String table;
    private final TypeCompatibility access;

    private SchemaBinder(String table, TypeCompatibility access) {
        this.table = table;
        this.access = access;
    }

    /** Binds the declared columns, in their order. Each must be able to represent the values of its stored field. */
    public static List<BoundField> forReading(String table, RowType declared, Schema stored) {
        return new SchemaBinder(table, TypeCompatibility.READ).row("", declared, stored.asStruct());
    }

    /**
     * Binds the declared columns, in their order. Each must be storable without loss, and none that the table requires
     * may be missing.
     */
    public static List<BoundField> forWriting(String table, RowType declared, Schema stored) {
        return new SchemaBinder(table, TypeCompatibility.WRITE).row("", declared, stored.asStruct());
    }

    /** Like {@link #forWriting}, but required top-level columns may be left out, as in an UPDATE. */
    public static List<BoundField> forAssigning(String table, RowType declared, Schema stored) {
        List<NestedField> optional =
                stored.columns().stream().map(NestedField::asOptional).toList();
        return new SchemaBinder(table, TypeCompatibility.WRITE).row("", declared, StructType.of(optional));
    }

    /** Whether a declared type can represent the values of a stored primitive type. */
    public static boolean canRead(LogicalType declared, Type stored) {
        return TypeCompatibility.READ.allows(declared, stored);
    }

    /** Finds the field with exactly this name, or else the only field that matches it ignoring case. */
    public static Optional<NestedField> find(StructType struct, String name) {
        NestedField exact = struct.field(name);
        if (exact != null) {
            return Optional.of(exact);
        }
        List<NestedField> similar = struct.fields().stream()
                .filter(field -> field.name().equalsIgnoreCase(name))
                .toList();
        return similar.size() == 1 ? Optional.of(similar.get(0)) : Optional.empty();
    }

    /**
     * Renames a field that we add to a file's columns, by appending underscores, until its name differs from all the
     * given names ignoring case.
     */
    public static NestedField withUniqueName(NestedField added, List<String> names) {
        return names.stream().anyMatch(added.name()::equalsIgnoreCase)
                ? withUniqueName(
                        NestedField.from(added).withName(added.name() + "_").build(), names)
                : added;
    }

    /** The child types of a collection. A multiset is treated as a map from element to count. */
    static List<LogicalType> parts(LogicalType collection) {
        return collection.is(LogicalTypeRoot.MULTISET)
                ? List.of(collection.getChildren().get(0), new IntType(false))
                : collection.getChildren();
    }

    private List<BoundField> row(String prefix, RowType declared, StructType stored) {
        List<BoundField> fields = new ArrayList<>();
        Map<Integer, String> claimed = new HashMap<>();
        for (RowType.RowField field : declared.getFields()) {
            String column = prefix + field.getName();
            NestedField match = find(stored, field.getName()).orElseThrow(() -> unknown(column, stored));
            String rival = claimed.put(match.fieldId(), column);
            if (rival != null) {
                throw refusal(column, "it and '%s' both stand for '%s'. Drop one.".formatted(rival, match.name()));
            }
            fields.add(field(column, field.getName(), field.getType(), match));
        }
        for (NestedField field : stored.fields()) {
            boolean needed = access == TypeCompatibility.WRITE && field.isRequired() && field.writeDefault() == null;
            if (needed && !claimed.containsKey(field.fieldId())) {
                throw refusal(
                        prefix + field.name(),
                        "it is stored as required %s, and the DDL leaves it out. %s"
                                .formatted(field.type(), advice(field)));
            }
        }
        return fields;
    }

    private BoundField field(String column, String name, LogicalType declared, NestedField stored) {
        Type type = stored.type();
        boolean fits =
                switch (declared.getTypeRoot()) {
                    case ROW -> type.isStructType();
                    case ARRAY -> type.isListType();
                    case MAP, MULTISET -> type.isMapType();
                    default -> type.isPrimitiveType() && access.allows(declared, type);
                };
        if (!fits) {
            throw refusal(
                    column,
                    "it is declared as %s but stored as %s. %s"
                            .formatted(declared.asSummaryString(), type, advice(stored)));
        }
        List<BoundField> children = new ArrayList<>();
        if (declared instanceof RowType row) {
            children.addAll(row(column + ".", row, type.asStructType()));
        } else if (type.isNestedType()) {
            List<LogicalType> parts = parts(declared);
            for (int i = 0; i < parts.size(); i++) {
                NestedField part = type.asNestedType().fields().get(i);
                children.add(field(column + "." + part.name(), part.name(), parts.get(i), part));
            }
        }
        return new BoundField(name, declared, stored, children);
    }

    private static String advice(NestedField stored) {
        return FlinkTypes.of(stored.type())
                .map(type -> "Declare it as " + type.asSummaryString() + ".")
                .orElse("That type is not supported; use a DDL without it.");
    }

    private ValidationException unknown(String column, StructType stored) {
        List<String> names = stored.fields().stream().map(NestedField::name).toList();
        return refusal(column, "the stored table has no such column. Use one of " + names + ".");
    }

    private ValidationException refusal(String column, String reason) {
        return new ValidationException("Cannot %s column '%s' of table %s: %s"
                .formatted(access.name().toLowerCase(Locale.ROOT), column, table, reason));
    }
}
