package io.flinklake.write.rowlevel;

import io.flinklake.schema.WriteProperties;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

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
        return isolation(properties).filter("snapshot"::equals).isEmpty();
    }

    /**
     * Whether the statement may take effect before blind writes that were committed while it ran. Only an explicit
     * {@code serializable} forbids that.
     */
    public boolean mayPrecedeBlindWrites(Map<String, String> properties) {
        return isolation(properties).filter("serializable"::equals).isEmpty();
    }

    private Optional<String> isolation(Map<String, String> properties) {
        return WriteProperties.value(properties, "write." + name().toLowerCase(Locale.ROOT) + ".isolation-level");
    }
}
