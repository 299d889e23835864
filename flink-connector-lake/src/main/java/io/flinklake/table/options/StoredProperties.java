package io.flinklake.table.options;

import io.flinklake.io.store.StoreKind;
import io.flinklake.schema.WriteProperties;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.iceberg.TableProperties;

/**
 * Decides which options are stored as plain table properties: Iceberg's own, and user-defined ones. A user-defined
 * property may have any name that could not be meant as one of our options.
 */
public final class StoredProperties {
    private static final Set<String> ICEBERGS = Set.of(
            TableProperties.GC_ENABLED,
            TableProperties.MAX_SNAPSHOT_AGE_MS,
            TableProperties.MIN_SNAPSHOTS_TO_KEEP,
            TableProperties.MAX_REF_AGE_MS);

    /** Names with these prefixes are reserved for our options and for Iceberg's own properties. */
    private static final Pattern RESERVED_PREFIX = Pattern.compile(
            "(?i)(scan|sink|lookup|waterline|lake|catalog|write|commit|history|gc|parquet|schema|encryption|fields|sequence|expire)[._-].*");

    /**
     * Options by which other connectors choose rows or keys. They are not accepted as user-defined properties, because
     * they would silently have no effect.
     */
    private static final Set<String> OTHERS_OPTIONS = Set.of(
            "format",
            "tag",
            "snapshot-id",
            "as-of-timestamp",
            "streaming",
            "upsert-enabled",
            "rowkind.field",
            "partial-update.remove-record-on-delete",
            "partial-update.remove-record-on-sequence-group",
            "partial-update.ignore-delete",
            "aggregation.remove-record-on-delete",
            "first-row.ignore-delete",
            "deduplicate.ignore-delete",
            "primary-key",
            "partition",
            "bucket",
            "location",
            TableProperties.COMMENT);

    private static final Set<String> OURS = Stream.of(
                    SupportedOptions.ALL.stream().map(ConfigOption::key),
                    ICEBERGS.stream(),
                    WriteProperties.names().stream(),
                    Stream.of(FactoryUtil.CONNECTOR.key(), FactoryUtil.PROPERTY_VERSION.key()))
            .flatMap(names -> names)
            .map(StoredProperties::letters)
            .collect(Collectors.toUnmodifiableSet());

    private static final String SEPARATOR = ", ";

    private StoredProperties() {}

    public static boolean covers(String option) {
        return WriteProperties.covers(option) || isRetention(option) || isUserDefined(option);
    }

    /** Whether it is one of Iceberg's properties for how long snapshots and files are kept. */
    public static boolean isRetention(String option) {
        return ICEBERGS.contains(option);
    }

    public static boolean isUserDefined(String option) {
        return !option.isBlank()
                && !RESERVED_PREFIX.matcher(option).matches()
                && !OTHERS_OPTIONS.contains(option)
                && !TableProperties.RESERVED_PROPERTIES.contains(option)
                && !isNearMiss(option);
    }

    /**
     * Lists the user-defined properties among the options, as the value of {@link CatalogOptions#USER_PROPERTIES}.
     * Returns empty if there are none.
     */
    public static Optional<String> listUserDefined(Map<String, String> options) {
        return options.keySet().stream()
                .filter(StoredProperties::isUserDefined)
                .sorted()
                .reduce((list, name) -> list + SEPARATOR + name);
    }

    /**
     * Validates the retention properties, and returns the options that are left for Flink to validate. A user-defined
     * property is accepted only if the table's catalog lists it. Anywhere else, such as in a hint, nothing would store
     * it.
     */
    static Map<String, String> check(Map<String, String> options) {
        Map<String, String> rest = new HashMap<>();
        options.forEach((name, value) -> {
            if (isRetention(name)) {
                checkRetention(name, value);
            } else if (!StoreKind.isOption(name) && !isListed(name, options)) {
                rest.put(name, value);
            }
        });
        return rest;
    }

    /** Whether the table's catalog lists an option as a user-defined property. */
    static boolean isListed(String name, Map<String, String> options) {
        return isUserDefined(name)
                && (SEPARATOR + options.getOrDefault(CatalogOptions.USER_PROPERTIES.key(), "") + SEPARATOR)
                        .contains(SEPARATOR + name + SEPARATOR);
    }

    /** Refuses an object store's secret, which would be stored with the table for all its readers to see. */
    public static void checkNoSecrets(Map<String, String> options) {
        for (String name : options.keySet()) {
            if (StoreKind.isOption(name) && name.matches(".*(secret|password|token|connection-string|[.-]key$).*")) {
                throw new ValidationException(
                        "Invalid option '%s': a catalog would store this secret in the table's metadata. Set the job option 'lake.secret.CATALOG.%<s' instead."
                                .formatted(name));
            }
        }
    }

    public static void checkRetention(String name, String value) {
        boolean isFlag = name.equals(TableProperties.GC_ENABLED);
        if (!value.matches(isFlag ? "(?i)true|false" : name.endsWith("-ms") ? "[1-9]\\d{0,17}" : "[1-9]\\d{0,8}")) {
            throw new ValidationException("Invalid value '%s' for option '%s'. Use %s."
                    .formatted(value, name, isFlag ? "true or false" : "a whole number of 1 or more"));
        }
    }

    /** Whether a name is one of our options, or a likely typo of one. Case and punctuation are ignored. */
    private static boolean isNearMiss(String name) {
        String letters = letters(name);
        return OURS.stream().anyMatch(known -> {
            int allowed = known.length() < 4 ? 0 : known.length() < 8 ? 1 : 2;
            return Math.abs(known.length() - letters.length()) <= allowed && distance(known, letters) <= allowed;
        });
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[\\s._-]", "");
    }

    /** The edit distance: the fewest insertions, deletions, substitutions and swaps of adjacent letters. */
    private static int distance(String one, String other) {
        int[][] cost = new int[one.length() + 1][other.length() + 1];
        for (int i = 0; i <= one.length(); i++) {
            for (int j = 0; j <= other.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int changed = cost[i - 1][j - 1] + (one.charAt(i - 1) == other.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(changed, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && one.charAt(i - 1) == other.charAt(j - 2)
                        && one.charAt(i - 2) == other.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[one.length()][other.length()];
    }
}
