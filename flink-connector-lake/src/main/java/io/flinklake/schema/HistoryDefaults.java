package io.flinklake.schema;

import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;

/** The properties that keep the history of a new table bounded. Existing tables get them only on request. */
public final class HistoryDefaults {
    /** The table property that makes streaming sinks expire snapshots by default. */
    public static final String EXPIRES_SNAPSHOTS = "lake.expire-snapshots";

    /**
     * Each metadata file lists all snapshots, so keeping every file would take space that grows with the square of the
     * commits. A few earlier versions leave a reader time to open the one that it has just looked up.
     */
    public static final Map<String, String> PROPERTIES = Map.of(
            EXPIRES_SNAPSHOTS,
            "true",
            TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
            "true",
            TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
            "5");

    private HistoryDefaults() {}

    /** Adds the defaults that the properties do not override. A table that may not delete files gets none. */
    public static void addTo(Map<String, String> properties) {
        if (PropertyUtil.propertyAsBoolean(properties, TableProperties.GC_ENABLED, true)) {
            PROPERTIES.forEach(properties::putIfAbsent);
        }
    }

    public static boolean expiresSnapshots(Map<String, String> properties) {
        return Boolean.parseBoolean(properties.get(EXPIRES_SNAPSHOTS));
    }

    /** Whether a table has this property only because it is one of these defaults. */
    public static boolean isDefault(Map<String, String> properties, String name) {
        return expiresSnapshots(properties) && Objects.equals(PROPERTIES.get(name), properties.get(name));
    }
}
