package io.flinklake.write.merge;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.TimeUtils;
import org.apache.iceberg.Schema;

/** The merge options as text. A table stores each as a property, whose name is {@link #PREFIX} and the option's. */
public final class MergeOptions {
    public static final String PREFIX = "lake.option.";
    public static final String ENGINE = "merge-engine";
    public static final String SEQUENCE = "sequence.field";
    public static final String DELETE_RETENTION = "sequence.delete-retention";
    public static final String IGNORE_DELETE = "ignore-delete";
    public static final String FIELDS = "fields.";
    public static final Duration DEFAULT_DELETE_RETENTION = Duration.ofDays(7);

    static final String GROUP = ".sequence-group";
    static final String FUNCTION = ".aggregate-function";

    private static final Map<String, String> DEFAULTS = Map.of(
            ENGINE,
            MergeEngine.DEDUPLICATE.toString(),
            SEQUENCE,
            "",
            DELETE_RETENTION,
            TimeUtils.formatWithHighestUnit(DEFAULT_DELETE_RETENTION),
            IGNORE_DELETE,
            "false");

    private final SortedMap<String, String> options = new TreeMap<>();

    /** Picks the merge options out of a table's properties. */
    public MergeOptions(Map<String, String> properties) {
        properties.forEach((name, value) -> {
            if (name.startsWith(PREFIX) && covers(name.substring(PREFIX.length()))) {
                options.put(name.substring(PREFIX.length()), value.strip());
            }
        });
    }

    public static boolean covers(String option) {
        return DEFAULTS.containsKey(option) || option.startsWith(FIELDS);
    }

    /** Whether an insert does more than replace the row with its key. */
    public boolean merges() {
        return engine() != MergeEngine.DEDUPLICATE || options.containsKey(SEQUENCE) || ignoresDeletes();
    }

    /** Whether the engine needs the old row of each update, to take its values back. */
    public boolean needsUpdateBefore() {
        return !ignoresDeletes()
                && (engine() == MergeEngine.AGGREGATION
                        || options.keySet().stream().anyMatch(option -> option.endsWith(FUNCTION)));
    }

    public MergeEngine engine() {
        return choice(ENGINE, MergeEngine.values());
    }

    public Duration deleteRetention() {
        return TimeUtils.parseDuration(value(DELETE_RETENTION));
    }

    /** Binds the options to a table's columns, or refuses them. */
    public MergeRules bind(String table, Schema schema, List<Integer> keyIds) {
        return new MergeBinder(table, this, schema, keyIds).bind();
    }

    /** Refuses those of these options that the stored table has with another value. Options that are left out are its own. */
    public void checkAgreesWith(String table, MergeOptions stored) {
        for (String option : options.keySet()) {
            boolean agrees = option.equals(DELETE_RETENTION)
                    ? deleteRetention().equals(stored.deleteRetention())
                    : value(option)
                            .replaceAll("\\s*,\\s*", ",")
                            .equalsIgnoreCase(stored.value(option).replaceAll("\\s*,\\s*", ","));
            if (!agrees) {
                throw new ValidationException(
                        "Invalid option '%s' = '%s' for table %s: the stored table has %s, and its merge options bind every write. Leave the option out, or change it with ALTER TABLE in a catalog."
                                .formatted(
                                        option,
                                        value(option),
                                        table,
                                        stored.value(option).isEmpty()
                                                ? "no such option"
                                                : "'" + stored.value(option) + "'"));
            }
        }
    }

    Set<String> names() {
        return options.keySet();
    }

    boolean ignoresDeletes() {
        return Boolean.parseBoolean(value(IGNORE_DELETE));
    }

    String value(String option) {
        return options.getOrDefault(
                option,
                DEFAULTS.getOrDefault(
                        option, option.endsWith(FUNCTION) ? AggregateFunction.LAST_NON_NULL_VALUE.toString() : ""));
    }

    <T> T choice(String option, T[] known) {
        return Stream.of(known)
                .filter(each -> each.toString().equalsIgnoreCase(value(option)))
                .findFirst()
                .orElseThrow(() -> new ValidationException("Invalid value '%s' for option '%s'. Use one of %s."
                        .formatted(value(option), option, List.of(known))));
    }
}
