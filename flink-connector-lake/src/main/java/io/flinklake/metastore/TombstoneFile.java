package io.flinklake.metastore;

import io.flinklake.metastore.branch.BranchProperties;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.util.LocationUtil;

/**
 * One file of tombstones, as a table property lists it.
 *
 * @param newestMillis when its last tombstone was made
 * @param ceiling greater than the first eight bytes of every key in it, as an unsigned number. It lets keys that only ever
 *     grow skip the lookup
 */
public record TombstoneFile(String name, long bytes, long rows, long newestMillis, long ceiling) {
    /** The folder of these files, below the table's. */
    public static final String FOLDER = "_lake/tombstones";

    /** A {@link #ceiling} that rules out no key. */
    public static final long NO_CEILING = -1;

    private static final Pattern ENTRY = Pattern.compile("([\\w-]+\\.parquet):(\\d+):(\\d+):(\\d+):(\\p{XDigit}+)");

    /** Why keys are remembered. Each kind has its own list of files. */
    public enum Kind {
        /** A change with a version has deleted the key. */
        DELETED("lake.tombstones.deleted"),
        /** The key's row was frozen, and has expired. */
        EXPIRED("lake.tombstones.expired");

        private final String property;

        Kind(String property) {
            this.property = property;
        }

        public String property() {
            return property;
        }

        /** The files that a table lists, oldest first. */
        public List<TombstoneFile> in(Map<String, String> properties) {
            return parse(properties.getOrDefault(property, ""));
        }
    }

    /** The files that any branch lists. A file that several of them list is repeated. */
    public static List<TombstoneFile> ofAllBranches(Map<String, String> properties) {
        return properties.entrySet().stream()
                .filter(property -> property.getKey().startsWith(BranchProperties.TOMBSTONES))
                .flatMap(property -> parse(property.getValue()).stream())
                .toList();
    }

    public static List<TombstoneFile> parse(String list) {
        return list.isEmpty()
                ? List.of()
                : Stream.of(list.split(",", -1)).map(TombstoneFile::parseOne).toList();
    }

    public static String format(List<TombstoneFile> files) {
        return files.stream()
                .map(file -> String.format(
                        Locale.ROOT,
                        "%s:%d:%d:%d:%x",
                        file.name,
                        file.bytes,
                        file.rows,
                        file.newestMillis,
                        file.ceiling))
                .collect(Collectors.joining(","));
    }

    /** The changes to a table's properties that remove all ceilings, which show how some keys begin. */
    public static Map<String, String> withoutCeilings(Map<String, String> properties) {
        Map<String, String> changes = new HashMap<>();
        properties.forEach((name, list) -> {
            if (name.startsWith("lake.tombstones.")
                    && parse(list).stream().anyMatch(file -> file.ceiling != NO_CEILING)) {
                changes.put(
                        name,
                        format(parse(list).stream()
                                .map(file -> new TombstoneFile(
                                        file.name, file.bytes, file.rows, file.newestMillis, NO_CEILING))
                                .toList()));
            }
        });
        return changes;
    }

    public static String folderOf(String table) {
        return LocationUtil.stripTrailingSlash(table) + "/" + FOLDER;
    }

    public String pathIn(String table) {
        return folderOf(table) + "/" + name;
    }

    private static TombstoneFile parseOne(String entry) {
        Matcher parts = ENTRY.matcher(entry);
        if (!parts.matches()) {
            throw new ValidationException(
                    "Invalid entry '%s' in a table property 'lake.tombstones.*': it was edited, or a newer flink-lake wrote it. Restore the property, or use that release."
                            .formatted(entry));
        }
        return new TombstoneFile(
                parts.group(1),
                Long.parseLong(parts.group(2)),
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4)),
                Long.parseUnsignedLong(parts.group(5), 16));
    }
}
