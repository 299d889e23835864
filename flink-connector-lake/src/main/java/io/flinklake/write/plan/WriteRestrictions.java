package io.flinklake.write.plan;

import java.util.Map;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.TableProperties;

/** Refuses a write when an Iceberg table property asks for behaviour that our commit would not provide. */
public final class WriteRestrictions {
    private WriteRestrictions() {}

    /**
     * Refuses write-audit-publish, for any statement that changes rows. A compaction changes none, so it has nothing to
     * audit and needs no check.
     */
    static void checkPublishes(String table, Map<String, String> properties) {
        if (Boolean.parseBoolean(properties.get(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED))) {
            throw new ValidationException(
                    "Cannot write to table %s: '%s' asks for commits that are staged for an audit, which is not supported, and the rows would be visible at once. Write with an engine that stages commits, or set it to 'false'."
                            .formatted(table, TableProperties.WRITE_AUDIT_PUBLISH_ENABLED));
        }
    }

    /**
     * Checks a statement that inserts or imports rows. It refuses write-audit-publish, and upserts without a primary
     * key.
     */
    public static void checkInserts(String table, Map<String, String> properties, boolean hasKey) {
        checkPublishes(table, properties);
        if (!hasKey && Boolean.parseBoolean(properties.get(TableProperties.UPSERT_ENABLED))) {
            throw new ValidationException(
                    "Cannot write to table %s: '%s' asks that new rows replace old ones, but the stored table has no PRIMARY KEY by which to find them. Use a table with a key, or set it to 'false'."
                            .formatted(table, TableProperties.UPSERT_ENABLED));
        }
    }
}
