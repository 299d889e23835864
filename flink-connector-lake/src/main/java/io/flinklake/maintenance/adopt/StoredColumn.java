package io.flinklake.maintenance.adopt;

import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A field of a file, as Iceberg's readers see it.
 *
 * @param name {@code element}, {@code key} or {@code value} in a list or map, whatever the file calls it
 * @param path the dotted name, for messages
 * @param primitive the narrowest type that reads a leaf; null for a nested field
 */
record StoredColumn(
        String name,
        String path,
        SchemaNode node,
        boolean optional,
        Type.TypeID kind,
        @Nullable Type primitive,
        List<StoredColumn> children) {
    private static final int MOST_DIGITS = 38;

    /** Refuses a file with a field that Iceberg cannot hold as it is stored. */
    static List<StoredColumn> allOf(ParquetFile file) {
        return members("", file.footer().schema());
    }

    /** Whether Iceberg's readers return this column's values unchanged when the table gives it this type. */
    boolean readsAs(Type type) {
        if (primitive == null || !type.isPrimitiveType()) {
            return kind == type.typeId();
        }
        if (node.type() == PhysicalType.INT96) {
            return primitive.equals(type);
        }
        return switch (kind) {
            // Readers take "with time zone" from the table's type, and do not shift the values.
            case TIMESTAMP, TIMESTAMP_NANO -> kind == type.typeId();
            // Older writers did not annotate string columns.
            case BINARY -> type.typeId() == Type.TypeID.BINARY || type.typeId() == Type.TypeID.STRING;
            default -> widens(primitive, type);
        };
    }

    /** Whether the footer claims that the column is NULL in every row, in which case its stored type is irrelevant. */
    boolean isBlank(Footer footer) {
        return node.isLeaf() && (node.kind() == Annotation.Kind.NULL || footer.claimsOnlyNulls(node));
    }

    static boolean widens(Type from, Type to) {
        return TypeUtil.isPromotionAllowed(from, to.asPrimitiveType());
    }

    Stream<StoredColumn> withDescendants() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(StoredColumn::withDescendants));
    }

    private static List<StoredColumn> members(String prefix, SchemaNode group) {
        if (group.children().isEmpty()) {
            throw new IncompatibleFileException("it has a group without fields. Write it again without that.");
        }
        Set<String> names = new HashSet<>();
        List<StoredColumn> members = new ArrayList<>();
        for (SchemaNode child : group.children()) {
            if (!names.add(child.name().toLowerCase(Locale.ROOT))) {
                throw new IncompatibleFileException(
                        "it has two columns named `%s%s`. Write it again with distinct names."
                                .formatted(prefix, child.name()));
            }
            members.add(single(child.name(), prefix, child, group));
        }
        return members;
    }

    private static StoredColumn single(String name, String prefix, SchemaNode node, SchemaNode parent) {
        if (node.repeated()) {
            throw unsupported(prefix + name, node);
        }
        return of(
                name,
                prefix + name,
                node,
                node.levels().definition() > parent.levels().definition());
    }

    private static StoredColumn of(String name, String path, SchemaNode node, boolean optional) {
        if (node.isLeaf()) {
            Type type = primitiveOf(node);
            if (type == null) {
                throw unsupported(path, node);
            }
            return new StoredColumn(name, path, node, optional, type.typeId(), type, List.of());
        }
        String prefix = path + ".";
        if (node.kind() == Annotation.Kind.NONE) {
            return new StoredColumn(name, path, node, optional, Type.TypeID.STRUCT, null, members(prefix, node));
        }
        SchemaNode entry = node.children().size() == 1 ? node.children().get(0) : null;
        if (entry == null || !entry.repeated()) {
            throw unsupported(path, node);
        }
        List<SchemaNode> parts = entry.children();
        if (node.kind() == Annotation.Kind.LIST) {
            StoredColumn element = entry.isElementOf(node)
                    ? of("element", prefix + "element", entry, false)
                    : single("element", prefix, parts.get(0), entry);
            return new StoredColumn(name, path, node, optional, Type.TypeID.LIST, null, List.of(element));
        }
        if (node.kind() != Annotation.Kind.MAP || parts.size() != 2) {
            throw unsupported(path, node);
        }
        return new StoredColumn(
                name,
                path,
                node,
                optional,
                Type.TypeID.MAP,
                null,
                List.of(single("key", prefix, parts.get(0), entry), single("value", prefix, parts.get(1), entry)));
    }

    private static @Nullable Type primitiveOf(SchemaNode leaf) {
        Annotation meaning = leaf.annotation();
        boolean isLong = leaf.type() == PhysicalType.INT64;
        return switch (meaning.kind()) {
            case NONE -> plainOf(leaf);
            case STRING -> leaf.type() == PhysicalType.BYTE_ARRAY ? Types.StringType.get() : null;
            case DECIMAL ->
                meaning.precision() > 0
                                && meaning.precision() <= MOST_DIGITS
                                && meaning.scale() >= 0
                                && meaning.scale() <= meaning.precision()
                        ? Types.DecimalType.of(meaning.precision(), meaning.scale())
                        : null;
            case DATE -> leaf.type() == PhysicalType.INT32 ? Types.DateType.get() : null;
            case TIME -> isLong && meaning.scale() == 6 ? Types.TimeType.get() : null;
            case TIMESTAMP -> isLong ? timestampOf(meaning) : null;
            // The column is all NULL, so any type will do. Another file may supply its real type.
            case NULL -> Types.StringType.get();
            case UUID -> leaf.width() == 16 ? Types.UUIDType.get() : null;
            default -> null;
        };
    }

    /**
     * Returns null for milliseconds, which cannot be imported. Iceberg's readers decode them, but prune row groups as
     * if their bounds were microseconds.
     */
    private static @Nullable Type timestampOf(Annotation meaning) {
        return switch (meaning.scale()) {
            case 6 -> meaning.instant() ? Types.TimestampType.withZone() : Types.TimestampType.withoutZone();
            case 9 -> meaning.instant() ? Types.TimestampNanoType.withZone() : Types.TimestampNanoType.withoutZone();
            default -> null;
        };
    }

    private static Type plainOf(SchemaNode leaf) {
        return switch (leaf.type()) {
            case BOOLEAN -> Types.BooleanType.get();
            case INT32 -> Types.IntegerType.get();
            case INT64 -> Types.LongType.get();
            case INT96 -> Types.TimestampType.withZone();
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case BYTE_ARRAY -> Types.BinaryType.get();
            case FIXED_LEN_BYTE_ARRAY -> Types.FixedType.ofLength(leaf.width());
        };
    }

    private static IncompatibleFileException unsupported(String path, SchemaNode node) {
        return new IncompatibleFileException(
                "column `%s` is stored as %s, which Iceberg cannot hold as it is. Copy the rows with INSERT instead."
                        .formatted(path, node.describe()));
    }
}
