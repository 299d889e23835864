package io.flinklake.parquet.column;

import io.flinklake.parquet.convert.Conversion;
import io.flinklake.parquet.convert.Conversions;
import io.flinklake.parquet.convert.LegacyTimes;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.predicate.ColumnRef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Binds a table's columns to one file's schema. It also understands Parquet's legacy list and map layouts. */
public final class ColumnBinder {
    private final String file;
    private final Footer footer;
    private final TimeOptions times;
    private final Field table;
    private final IdentityHashMap<SchemaNode, FieldMatcher> matchers = new IdentityHashMap<>();
    private final Map<ColumnRef, ColumnPlan> plans = new HashMap<>();
    private final Set<String> missing = new LinkedHashSet<>();

    public ColumnBinder(String file, Footer footer, TimeOptions times, Field table) {
        this.file = file;
        this.footer = footer;
        this.times = times;
        this.table = table;
    }

    public ColumnPlan plan(ColumnRef column) {
        return plans.computeIfAbsent(column, key -> ParquetException.naming(file, column.name(), () -> bind(column)));
    }

    /** The dotted names of the fields that were looked for so far and are not in the file. */
    public Set<String> missing() {
        return missing;
    }

    private ColumnPlan bind(ColumnRef column) {
        Field parent = table;
        SchemaNode group = footer.schema();
        List<Integer> path = column.path();
        for (int position : path.subList(0, path.size() - 1)) {
            Field field = parent.children().get(position);
            SchemaNode node = find(parent, group, field);
            if (node == null || node.kind() == Annotation.Kind.NULL || isAllNull(node)) {
                return new ColumnPlan.Constant(column.name(), column.type(), null, null);
            }
            if (node.repeated() || !isStruct(node)) {
                throw mismatch(node, field, column.name());
            }
            parent = field;
            group = node;
        }
        Field field = parent.children().get(path.get(path.size() - 1));
        ColumnPlan plan = member(parent, group, field, column.name());
        return plan instanceof ColumnPlan.Constant constant && constant.value() != null
                ? new ColumnPlan.Constant(
                        constant.name(), constant.type(), constant.value(), presence(group, List.of(), column.name()))
                : plan;
    }

    private @Nullable SchemaNode find(Field parent, SchemaNode group, Field field) {
        return matchers.computeIfAbsent(group, key -> new FieldMatcher(parent, group))
                .find(field);
    }

    private ColumnPlan member(Field parent, SchemaNode group, Field field, String name) {
        SchemaNode node = find(parent, group, field);
        if (node == null) {
            if (!field.isConstant() && field.fallback() == null) {
                addMissing(field, name);
            }
            return new ColumnPlan.Constant(name, field.type(), field.fallback(), null);
        }
        return valueOrBareList(field, node, group.levels(), name);
    }

    private void addMissing(Field field, String name) {
        missing.add(name);
        field.children().forEach(child -> addMissing(child, name + "." + child.name()));
    }

    /** Binds a node. A repeated field outside any LIST or MAP group is read as a list of that field. */
    private ColumnPlan valueOrBareList(Field field, SchemaNode node, SchemaNode.Levels outer, String name) {
        if (!node.repeated()) {
            return value(field, node, name);
        }
        if (!field.type().is(LogicalTypeRoot.ARRAY)) {
            throw mismatch(node, field, name);
        }
        return repeated(field, name, outer, node, List.of(value(field.children().get(0), node, name + ".element")));
    }

    /** Binds one occurrence of the node, whether or not it repeats. */
    private ColumnPlan value(Field field, SchemaNode node, String name) {
        if (node.kind() == Annotation.Kind.NULL || (!field.children().isEmpty() && isAllNull(node))) {
            return new ColumnPlan.Constant(name, field.type(), null, null);
        }
        return switch (field.type().getTypeRoot()) {
            case ROW, STRUCTURED_TYPE -> struct(field, node, name);
            case ARRAY -> list(field, node, name);
            case MAP, MULTISET -> map(field, node, name);
            default -> {
                Conversion conversion = node.isLeaf() ? Conversions.between(node, field.type()) : null;
                if (conversion == null && !isAllNull(node)) {
                    throw mismatch(node, field, name);
                }
                conversion = conversion == null
                        ? Conversions.onlyNulls(field.type(), () -> mismatch(node, field, name))
                        : LegacyTimes.withRebase(conversion, node, footer, times);
                yield new ColumnPlan.Primitive(new Leaf(node, conversion, name, field.type()));
            }
        };
    }

    /**
     * Whether the footer says that a column is entirely NULL, in which case its stored type means nothing. A writer
     * that infers types from values picks an arbitrary one for such a column: pandas picks DOUBLE.
     */
    private boolean isAllNull(SchemaNode node) {
        return node.isLeaf() && !node.repeated() && !footer.rowGroups().isEmpty() && footer.claimsOnlyNulls(node);
    }

    private ColumnPlan struct(Field field, SchemaNode node, String name) {
        if (!isStruct(node)) {
            throw mismatch(node, field, name);
        }
        List<ColumnPlan> fields = field.children().stream()
                .map(child -> member(field, node, child, name + "." + child.name()))
                .toList();
        return new ColumnPlan.Struct(name, field.type(), presence(node, fields, name), fields);
    }

    private ColumnPlan list(Field field, SchemaNode node, String name) {
        SchemaNode entry = repeatedChild(field, node, name);
        Field element = field.children().get(0);
        boolean isTwoLevel = entry.children().size() != 1
                || entry.children().get(0).repeated()
                || entry.name().equals("array")
                || entry.name().equals(node.name() + "_tuple");
        ColumnPlan plan = value(element, isTwoLevel ? entry : entry.children().get(0), name + ".element");
        return repeated(field, name, node.levels(), entry, List.of(plan));
    }

    private ColumnPlan map(Field field, SchemaNode node, String name) {
        SchemaNode entry = repeatedChild(field, node, name);
        if (entry.isLeaf() || entry.children().size() > 2) {
            throw mismatch(node, field, name);
        }
        List<ColumnPlan> parts = new ArrayList<>();
        for (Field part : field.children()) {
            String partName = name + "." + part.name();
            parts.add(
                    parts.size() < entry.children().size()
                            ? valueOrBareList(part, entry.children().get(parts.size()), entry.levels(), partName)
                            : new ColumnPlan.Constant(partName, part.type(), null, null));
        }
        return repeated(field, name, node.levels(), entry, parts);
    }

    private static ColumnPlan repeated(
            Field field, String name, SchemaNode.Levels outer, SchemaNode entry, List<ColumnPlan> parts) {
        ColumnPlan.Presence presence = new ColumnPlan.Presence(witness(entry, parts, name), outer);
        return new ColumnPlan.Repeated(name, field.type(), presence, entry.levels(), parts);
    }

    private static SchemaNode repeatedChild(Field field, SchemaNode node, String name) {
        boolean isCollection = node.kind() == Annotation.Kind.LIST || node.kind() == Annotation.Kind.MAP;
        if (!isCollection
                || node.children().size() != 1
                || !node.children().get(0).repeated()) {
            throw mismatch(node, field, name);
        }
        return node.children().get(0);
    }

    /** Whether a node can be read as a ROW. That includes a legacy map's key-value pair, which is annotated as MAP. */
    private static boolean isStruct(SchemaNode node) {
        return !node.isLeaf()
                && node.kind() != Annotation.Kind.LIST
                && (node.kind() != Annotation.Kind.MAP || node.children().size() == 2);
    }

    private static ColumnPlan.@Nullable Presence presence(SchemaNode group, List<ColumnPlan> parts, String name) {
        return group.levels().definition() == group.levels().slot()
                ? null
                : new ColumnPlan.Presence(witness(group, parts, name), group.levels());
    }

    /**
     * Picks the leaf whose levels give a group's NULLs and lengths. It prefers one that is read anyway, and otherwise
     * adds the group's first leaf just for its levels.
     */
    private static Leaf witness(SchemaNode node, List<ColumnPlan> parts, String name) {
        return parts.stream()
                .flatMap(ColumnPlan::leaves)
                .findFirst()
                .orElseGet(() -> new Leaf(
                        node.leaves().findFirst().orElseThrow(), Conversion.IDENTITY, name, new BooleanType()));
    }

    private static ValueException mismatch(SchemaNode node, Field field, String name) {
        return new ValueException("`" + name + "` is stored as " + node.describe() + ", which cannot be converted to "
                + field.type() + ". Declare it with a type that fits, and CAST it in the query");
    }
}
