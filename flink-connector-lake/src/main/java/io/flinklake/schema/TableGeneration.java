package io.flinklake.schema;

import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * {@code REPLACE TABLE} keeps a table's UUID and its snapshots, and starts a new generation of it. Work that was
 * planned for one generation must not be committed to another, whose columns and primary key may differ.
 */
public final class TableGeneration {
    /** The table property with the sequence number of the snapshot that last replaced the table. */
    public static final String PROPERTY = "lake.replaced-at-sequence-number";

    private TableGeneration() {}

    /** The table's UUID, plus its generation if it has been replaced. A format version 1 table may have no UUID. */
    public static @Nullable String id(TableMetadata table) {
        String generation = table.properties().get(PROPERTY);
        return generation == null ? table.uuid() : table.uuid() + "@" + generation;
    }

    /** Whether a snapshot was made before the table with these properties was last replaced. */
    public static boolean isEarlier(Snapshot snapshot, Map<String, String> properties) {
        return snapshot.sequenceNumber() < PropertyUtil.propertyAsLong(properties, PROPERTY, 0);
    }
}
