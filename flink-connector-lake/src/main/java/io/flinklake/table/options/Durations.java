package io.flinklake.table.options;

import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/** Checks the durations that decide what is deleted. */
public final class Durations {
    private Durations() {}

    /** Refuses a bare number other than 0. Flink would read {@code '30'} as milliseconds, where a user means days. */
    public static void checkHasUnit(String what, @Nullable String text) {
        if (text != null && text.strip().matches("0*[1-9]\\d*")) {
            throw new ValidationException(
                    "Invalid value '%s' for %s: it has no unit. Use a duration such as '7 d' or '12 h'."
                            .formatted(text, what));
        }
    }
}
