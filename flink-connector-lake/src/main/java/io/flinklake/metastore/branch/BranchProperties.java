package io.flinklake.metastore.branch;

import io.flinklake.schema.Waterline;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableProperties;

/**
 * The table properties that describe the rows of one branch, and not the table's definition. For a branch other than main,
 * their names end with {@code @} and the branch's name.
 */
public final class BranchProperties {
    public static final String TOMBSTONES = "lake.tombstones.";

    private BranchProperties() {}

    /** The name under which a table stores a branch's property. */
    public static String storedName(String property, String branch) {
        return isPerBranch(property) && !branch.equals(SnapshotRef.MAIN_BRANCH) ? property + "@" + branch : property;
    }

    /** The stored properties that belong to a branch other than main. */
    public static Set<String> ownedBy(String branch, Map<String, String> stored) {
        return stored.keySet().stream()
                .filter(name ->
                        name.contains("@") && name.equals(storedName(name.substring(0, name.indexOf('@')), branch)))
                .collect(Collectors.toSet());
    }

    /**
     * The properties as a branch sees them. It shares main's tombstones until it has its own. It does not share the waterline's
     * level, which follows from its snapshots. Main's own values move to names that end with {@code @main}.
     */
    public static Map<String, String> seenBy(String branch, Map<String, String> stored) {
        if (branch.equals(SnapshotRef.MAIN_BRANCH)) {
            return stored;
        }
        Map<String, String> seen = new HashMap<>(stored);
        stored.forEach((name, value) -> {
            if (isPerBranch(name)) {
                seen.put(name + "@" + SnapshotRef.MAIN_BRANCH, value);
            }
        });
        seen.remove(Waterline.LEVEL);
        // A branch is a place to audit commits before they are published.
        seen.remove(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED);
        ownedBy(branch, stored).forEach(name -> seen.put(name.substring(0, name.indexOf('@')), seen.remove(name)));
        return Map.copyOf(seen);
    }

    static boolean isPerBranch(String property) {
        return !property.contains("@") && (property.equals(Waterline.LEVEL) || property.startsWith(TOMBSTONES));
    }
}
