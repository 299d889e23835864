package io.flinklake.schema;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.TableProperties;

/** The names and legal values of Iceberg's {@code write.*} and {@code commit.*} properties. */
public final class WriteProperties {
    /** The most rows in a row group. Iceberg has no property for it. */
    public static final String ROW_GROUP_ROW_LIMIT = "write.parquet.row-group-row-limit";

    private static final Set<String> NAMES = icebergNames();
    private static final List<String> COLUMN_PREFIXES =
            NAMES.stream().filter(name -> name.endsWith(".")).toList();

    /** The first rule whose pattern matches the whole name applies. */
    private static final List<Rule> RULES = List.of(
            oneOf(".*\\.format\\.default", "parquet"),
            oneOf(
                    "write(\\.delete)?\\.parquet\\.compression-codec",
                    "zstd",
                    "snappy",
                    "gzip",
                    "lz4",
                    "lz4_raw",
                    "none",
                    "uncompressed"),
            oneOf("write\\.metadata\\.compression-codec", "none", "gzip"),
            oneOf("write\\.manifest\\.compression-codec", "gzip", "zstd", "uncompressed"),
            oneOf(".*\\.page-version", "v1", "v2"),
            oneOf(".*\\.isolation-level", "serializable", "snapshot"),
            oneOf(".*\\.distribution-mode", "none", "hash", "range"),
            oneOf("write\\.(delete|update|merge)\\.mode", "copy-on-write", "merge-on-read"),
            oneOf("write\\.delete\\.granularity", "file", "partition"),
            new Rule(
                    "write\\.metadata\\.metrics\\.(default|column\\..*)",
                    "none, counts, truncate(N) or full",
                    value -> MetricsModes.fromString(value) != null),
            new Rule(
                    "write\\.parquet\\.bloom-filter-fpp\\.column\\..*",
                    "a number between 0 and 1",
                    value -> Double.parseDouble(value) > 0 && Double.parseDouble(value) < 1),
            number("write\\.parquet\\.bloom-filter-ndv\\.column\\..*", 1, Long.MAX_VALUE),
            oneOf(".*(enabled(\\.column\\..*)?|-paths|-uncompressed|-variants|-any-schema)", "true", "false"),
            number(".*\\.compression-level", -7, 22),
            number(".*(target-|target-file-|orc\\..*|partition-)size-bytes", 1, Long.MAX_VALUE),
            number(".*(-bytes|-row-limit|-record-count|-size)", 1, Integer.MAX_VALUE),
            number(".*(-ms|-retries|-limit|-max|-to-merge|-defaults)", 0, Integer.MAX_VALUE),
            new Rule(
                    "write\\.((metadata|object-storage|folder-storage)\\.path|location-provider\\.impl)",
                    "'" + TableProperties.WRITE_DATA_LOCATION + "' instead; this option is not supported",
                    value -> false));

    private record Rule(String names, String expected, Predicate<String> test) {
        boolean accepts(String value) {
            try {
                return test.test(value);
            } catch (IllegalArgumentException e) {
                return false;
            }
        }
    }

    private WriteProperties() {}

    /** Whether an option has the prefix of one of these properties, even if the rest of its name is misspelled. */
    public static boolean covers(String name) {
        return name.startsWith("write.") || name.startsWith("commit.");
    }

    public static Set<String> names() {
        return NAMES;
    }

    /** Refuses an unknown name or a bad value. */
    public static void check(Map<String, String> properties) {
        properties.forEach((name, value) -> {
            if (!isKnown(name)) {
                throw new ValidationException(
                        "Invalid option '%s': Iceberg has no such table property. Check its spelling.".formatted(name));
            }
            checkValue(name, value);
        });
    }

    /** A property's value in lower case. The value is validated again, as another engine may have stored it. */
    public static Optional<String> value(Map<String, String> properties, String name) {
        Optional<String> value = Optional.ofNullable(properties.get(name));
        value.ifPresent(text -> checkValue(name, text));
        return value.map(text -> text.toLowerCase(Locale.ROOT));
    }

    private static void checkValue(String name, String value) {
        Optional<Rule> rule =
                RULES.stream().filter(each -> name.matches(each.names())).findFirst();
        if (rule.isPresent() && !rule.get().accepts(value)) {
            throw new ValidationException("Invalid value '%s' for option '%s'. Use %s."
                    .formatted(value, name, rule.get().expected()));
        }
    }

    /** The column that a per-column property names. */
    public static Optional<String> column(String name) {
        return COLUMN_PREFIXES.stream()
                .filter(name::startsWith)
                .map(prefix -> name.substring(prefix.length()))
                .findFirst();
    }

    private static boolean isKnown(String name) {
        return column(name)
                .map(column -> !column.isEmpty())
                .orElse(NAMES.contains(name) || name.equals(ROW_GROUP_ROW_LIMIT));
    }

    private static Rule oneOf(String names, String... values) {
        return new Rule(
                names,
                "one of " + String.join(", ", values),
                value -> Arrays.asList(values).contains(value.toLowerCase(Locale.ROOT)));
    }

    private static Rule number(String names, long least, long most) {
        return new Rule(
                names,
                "a whole number from " + least + " to " + most,
                value -> Long.parseLong(value) >= least && Long.parseLong(value) <= most);
    }

    /** Taken from Iceberg's constants, so that the list follows the library's version. */
    private static Set<String> icebergNames() {
        return Arrays.stream(TableProperties.class.getFields())
                .map(WriteProperties::constant)
                .filter(WriteProperties::covers)
                .collect(Collectors.toUnmodifiableSet());
    }

    private static String constant(Field field) {
        try {
            return String.valueOf(field.get(null));
        } catch (IllegalAccessException e) {
            throw new LinkageError("Cannot read " + field, e);
        }
    }
}
