package io.flinklake.catalog.procedure;

import io.flinklake.scan.folder.TimeText;
import io.flinklake.table.options.Durations;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/** Validates and parses the arguments of procedures. */
final class Arguments {
    private Arguments() {}

    static <T> T required(String name, @Nullable T value) {
        if (value == null) {
            throw new ValidationException("Invalid argument '%s': it is NULL. Give it a value.".formatted(name));
        }
        return value;
    }

    static Duration duration(String name, String text) {
        Durations.checkHasUnit("argument '" + name + "'", text);
        try {
            return Duration.ofMillis(TimeUtils.parseDuration(text).toMillis());
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new ValidationException(
                    "Invalid value '%s' for argument '%s'. Use a duration such as '7 d' or '12 h'."
                            .formatted(text, name),
                    e);
        }
    }

    static Instant time(String name, String text, ZoneId zone) {
        try {
            return TimeText.parse(text, zone);
        } catch (DateTimeException e) {
            throw new ValidationException(
                    "Invalid value '%s' for argument '%s'. Use '2026-01-31 12:00:00', with or without an offset."
                            .formatted(text, name),
                    e);
        }
    }
}
