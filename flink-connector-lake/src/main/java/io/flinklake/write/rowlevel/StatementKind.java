package io.flinklake.write.rowlevel;

import io.flinklake.schema.WriteProperties;
import java.util.Locale;
import java.util.Map;

/** The kinds of statement that write to a table. */
public enum StatementKind {
    INSERT,
    DELETE,
    UPDATE,
    MERGE;

    /**
     * Whether the statement runs at serializable isolation, where rows that other writers add can conflict with it. At
     * snapshot isolation, only concurrent changes to the rows that it changes are conflicts.
     */
    public boolean isSerializable(Map<String, String> properties) {
        String property = "write." + name().toLowerCase(Locale.ROOT) + ".isolation-level";
        return WriteProperties.value(properties, property)
                .filter("snapshot"::equals)
                .isEmpty();
    }
}
