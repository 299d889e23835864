package io.flinklake.parquet.column;

import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.format.SchemaNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds a table's fields among the children of one stored group. */
final class FieldMatcher {
    private final Map<Integer, SchemaNode> byId = new HashMap<>();
    private final Map<String, List<SchemaNode>> byFoldedName = new HashMap<>();
    private final Field parent;

    FieldMatcher(Field parent, SchemaNode group) {
        this.parent = parent;
        for (SchemaNode child : group.children()) {
            if (child.isLeaf() || !child.children().isEmpty()) {
                if (child.id() != SchemaNode.NO_ID) {
                    byId.putIfAbsent(child.id(), child);
                }
                byFoldedName
                        .computeIfAbsent(fold(child.name()), name -> new ArrayList<>())
                        .add(child);
            }
        }
    }

    @Nullable
    SchemaNode find(Field field) {
        if (field.id() != SchemaNode.NO_ID && !byId.isEmpty()) {
            return byId.get(field.id());
        }
        List<SchemaNode> alike = field.names().stream()
                .flatMap(name -> byFoldedName.getOrDefault(fold(name), List.of()).stream())
                .toList();
        List<SchemaNode> exact = alike.stream()
                .filter(node -> field.names().contains(node.name()))
                .toList();
        List<SchemaNode> found = exact.isEmpty() && field.id() == SchemaNode.NO_ID
                ? alike.stream().filter(this::isUnclaimed).toList()
                : exact;
        if (found.stream().distinct().count() > 1) {
            throw new ValueException("the file has several columns of that name: "
                    + found.stream().map(SchemaNode::name).toList() + ". Spell it as just one of them is spelt");
        }
        return found.isEmpty() ? null : found.get(0);
    }

    private boolean isUnclaimed(SchemaNode node) {
        return parent.children().stream().noneMatch(sibling -> sibling.names().contains(node.name()));
    }

    private static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
