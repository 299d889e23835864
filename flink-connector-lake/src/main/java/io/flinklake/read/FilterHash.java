package io.flinklake.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.predicate.Filter;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Identifies a pushed filter in savepoints, so the text that is hashed must not change. A column is named by its field
 * id, which a rename keeps, and in plain Parquet by its name.
 */
public final class FilterHash {
    private FilterHash() {}

    public static UUID of(Field table, Filter filter) {
        return UUID.nameUUIDFromBytes(text(table, filter).getBytes(UTF_8));
    }

    /** Operands are sorted, since their order has no meaning. */
    private static String text(Field table, Filter filter) {
        if (filter instanceof Filter.In in) {
            int id = table.at(in.column().path()).id();
            return "%s %s %s %s"
                    .formatted(
                            id == SchemaNode.NO_ID ? in.column().name() : id,
                            in.matchesNull(),
                            in.values().startsInside(),
                            in.values().cuts());
        }
        return filter.parts().stream()
                .map(part -> text(table, part))
                .sorted()
                .collect(Collectors.joining(",", filter instanceof Filter.And ? "and(" : "or(", ")"));
    }
}
