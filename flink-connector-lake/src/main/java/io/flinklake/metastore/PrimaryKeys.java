package io.flinklake.metastore;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;

/**
 * Decides whether a table's identifier fields are a primary key. Iceberg does not guarantee that they are unique, and
 * Spark sets them without a check. They are trusted only if a user declared the key through this connector, or if the
 * table has upserts enabled.
 */
public final class PrimaryKeys {
    /** The table property with the field ids of the key that was declared, or {@code none}. */
    public static final String DECLARED = "lake.primary-key";

    /**
     * The table property that records, as {@code snapshot:sequence}, when a key was added to an existing table. The key
     * was verified in that snapshot, and also holds in those with a greater sequence number.
     */
    public static final String CHECKED_AT = DECLARED + ".checked-at";

    private static final String NONE = "none";
    private static final String CATALOG_DDL = "lake.ddl.version";
    private static final String CATALOG_KEY = "lake.ddl.key.field-ids";

    private PrimaryKeys() {}

    /** The key's field ids in ascending order; none if the table has no key. */
    public static List<Integer> of(TableMetadata table, FileIO io) {
        List<Integer> ids = identifierIds(table.schema());
        return !ids.isEmpty()
                        && (table.propertyAsBoolean(TableProperties.UPSERT_ENABLED, false)
                                || isDeclared(ids, table, io))
                ? ids
                : List.of();
    }

    public static List<Integer> of(Table table) {
        return of(((HasTableOperations) table).operations().current(), table.io());
    }

    public static List<Integer> identifierIds(Schema schema) {
        return schema.identifierFieldIds().stream().sorted().toList();
    }

    /** Formats field ids as the value of {@link #DECLARED}. */
    public static String text(List<Integer> ids) {
        return ids.isEmpty() ? NONE : ids.stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    /** The value of {@link #CHECKED_AT} for a key that holds in a table's current snapshot. */
    public static String checkedAt(TableMetadata table) {
        return (table.currentSnapshot() == null ? -1 : table.currentSnapshot().snapshotId()) + ":"
                + table.lastSequenceNumber();
    }

    /** Whether a snapshot is from before the key was added, so that its rows may repeat the key. */
    public static boolean isUnchecked(Snapshot snapshot, Map<String, String> properties) {
        String[] at = properties.getOrDefault(CHECKED_AT, "").split(":", -1);
        return at.length == 2
                && snapshot.snapshotId() != Long.parseLong(at[0])
                && snapshot.sequenceNumber() <= Long.parseLong(at[1]);
    }

    /** Whether a line of snapshots, newest first, reaches back before the key was added without passing the checked snapshot. */
    static boolean missesCheck(Iterable<Snapshot> ancestors, Map<String, String> properties) {
        String checked = properties.get(CHECKED_AT);
        for (Snapshot each : checked == null ? List.<Snapshot>of() : ancestors) {
            if (isUnchecked(each, properties)) {
                return true;
            } else if (requireNonNull(checked).startsWith(each.snapshotId() + ":")) {
                break;
            }
        }
        return false;
    }

    private static boolean isDeclared(List<Integer> ids, TableMetadata table, FileIO io) {
        Map<String, String> properties = table.properties();
        if (properties.containsKey(DECLARED)) {
            return text(ids).equals(properties.get(DECLARED));
        }
        // Release 0.1.0 stored a declared key only for a table of a catalog.
        return properties.containsKey(CATALOG_DDL)
                ? Set.copyOf(List.of(properties.getOrDefault(CATALOG_KEY, "").split(",", -1)))
                        .equals(Set.of(text(ids).split(",", -1)))
                : wasCreatedByUsWith(ids, table, io);
    }

    /**
     * Whether we created the table with this key. Such a table has our marker folder or a first snapshot of ours, and
     * has the same identifier fields in all its schemas.
     */
    private static boolean wasCreatedByUsWith(List<Integer> ids, TableMetadata table, FileIO io) {
        return table.schemas().stream().allMatch(schema -> identifierIds(schema).equals(ids))
                && (table.snapshots().stream().anyMatch(PrimaryKeys::isOurFirst)
                        || io.newInputFile(table.location() + "/" + PathLocation.MARKER)
                                .exists());
    }

    private static boolean isOurFirst(Snapshot snapshot) {
        return snapshot.parentId() == null
                && snapshot.summary() != null
                && snapshot.summary().containsKey("lake.rows-inserted");
    }
}
