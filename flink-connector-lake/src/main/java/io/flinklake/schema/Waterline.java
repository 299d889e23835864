package io.flinklake.schema;

import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * A table's guarantee that no row is added or removed whose time is more than {@code lateness} behind the greatest time
 * ever committed. That limit is the waterline's <em>level</em>, and rows below it are frozen. Times and levels are
 * epoch milliseconds, in UTC for a column without a time zone.
 *
 * @param maxAhead how far a row's time may be ahead of the wall clock
 */
public record Waterline(int fieldId, Duration lateness, Duration maxAhead) implements Serializable {
    /** The level while no row is frozen. */
    public static final long NONE = Long.MIN_VALUE;

    public static final Duration DEFAULT_MAX_AHEAD = Duration.ofDays(1);

    /** The prefix of the waterline's table properties. The summaries of our snapshots use the same keys. */
    public static final String PREFIX = "lake.waterline.";

    private static final String FIELD_ID = PREFIX + "field-id";
    private static final String LATENESS = PREFIX + "lateness-ms";
    private static final String MAX_AHEAD = PREFIX + "max-ahead-ms";
    public static final String LEVEL = PREFIX + "level-ms";

    /** The waterline that these properties store, or null if there is none. */
    public static @Nullable Waterline storedIn(Map<String, String> properties) {
        return properties.containsKey(FIELD_ID)
                ? new Waterline(
                        (int) number(properties, FIELD_ID, 1),
                        Duration.ofMillis(number(properties, LATENESS, 0)),
                        Duration.ofMillis(number(properties, MAX_AHEAD, 0)))
                : null;
    }

    /** Whether both waterlines freeze the same rows, that is, have the same column and lateness. */
    public boolean agreesWith(Waterline other) {
        return fieldId == other.fieldId && lateness.toMillis() == other.lateness.toMillis();
    }

    /**
     * The level that table properties or a snapshot summary record; empty if they describe another waterline or none.
     */
    public OptionalLong levelIn(@Nullable Map<String, String> properties) {
        Waterline recorded = properties == null ? null : storedIn(properties);
        if (properties == null || recorded == null || !agreesWith(recorded)) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(properties.containsKey(LEVEL) ? number(properties, LEVEL, NONE) : NONE);
    }

    public Map<String, String> toProperties(long level) {
        Map<String, String> properties = new HashMap<>();
        properties.put(FIELD_ID, Integer.toString(fieldId));
        properties.put(LATENESS, Long.toString(lateness.toMillis()));
        properties.put(MAX_AHEAD, Long.toString(maxAhead.toMillis()));
        if (level != NONE) {
            properties.put(LEVEL, Long.toString(level));
        }
        return properties;
    }

    /** The level to which a row with this time raises the waterline. */
    public long levelAfter(long time) {
        return time < NONE + lateness.toMillis() ? NONE : time - lateness.toMillis();
    }

    /** Whether a time is more than {@code maxAhead} ahead of the given wall-clock time. */
    public boolean isTooFarAhead(long time, long clock) {
        return time > clock && time - clock > maxAhead.toMillis();
    }

    public Waterline withMaxAhead(Duration other) {
        return new Waterline(fieldId, lateness, other);
    }

    private static long number(Map<String, String> properties, String name, long least) {
        String text = properties.get(name);
        try {
            long value = Long.parseLong(text);
            if (value >= least) {
                return value;
            }
        } catch (NumberFormatException e) {
            throw invalid(name, text, e);
        }
        throw invalid(name, text, null);
    }

    private static ValidationException invalid(String name, @Nullable String text, @Nullable Exception cause) {
        return new ValidationException(
                "Invalid value '%s' of table property '%s'. Restore it, or remove all properties that start with '%s'."
                        .formatted(text, name, PREFIX),
                cause);
    }
}
