package io.flinklake.table.options;

import io.flinklake.schema.DeclaredWaterline;
import java.time.Duration;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.jspecify.annotations.Nullable;

/** Reads a DDL's waterline from its WATERMARK and its options. */
final class WaterlineOptions {
    private WaterlineOptions() {}

    static DeclaredWaterline of(String table, ResolvedSchema schema, Configuration options) {
        Duration lateness = duration(options, LakeOptions.WATERLINE_LATENESS);
        Duration maxAhead = duration(options, LakeOptions.WATERLINE_MAX_AHEAD);
        WatermarkSpec watermark =
                schema.getWatermarkSpecs().stream().findFirst().orElse(null);
        String obstacle = obstacle(schema, watermark);
        if (watermark != null && obstacle == null) {
            return new DeclaredWaterline(watermark.getRowtimeAttribute(), lateness, maxAhead);
        }
        if (lateness != null) {
            throw new ValidationException(
                    "Invalid option 'waterline.lateness' of table %s: %s".formatted(table, obstacle));
        }
        return new DeclaredWaterline(null, null, maxAhead);
    }

    /** Returns the reason why the table cannot have a waterline, or null if it can. */
    private static @Nullable String obstacle(ResolvedSchema schema, @Nullable WatermarkSpec watermark) {
        if (watermark == null) {
            return "the DDL has no WATERMARK. Declare WATERMARK FOR <time column> AS SOURCE_WATERMARK().";
        }
        String column = watermark.getRowtimeAttribute();
        if (!isSourceWatermark(watermark)) {
            return "its WATERMARK has an expression of its own. Declare WATERMARK FOR %s AS SOURCE_WATERMARK()."
                    .formatted(column);
        }
        return schema.getColumn(column).filter(Column::isPhysical).isPresent()
                ? null
                : "its WATERMARK is on '%s', a computed or metadata column. Put it on a stored timestamp column."
                        .formatted(column);
    }

    /** Matches the expression's text, because an expression parsed from SQL does not expose its structure. */
    private static boolean isSourceWatermark(WatermarkSpec watermark) {
        try {
            return watermark.getWatermarkExpression().asSerializableString().matches("(?i)`?SOURCE_WATERMARK`?\\(\\)");
        } catch (TableException e) {
            // A Table API expression may have no SQL text.
            return false;
        }
    }

    /** Reads a duration option. Flink's own error for a negative duration does not say what is wrong with it. */
    private static @Nullable Duration duration(Configuration options, ConfigOption<Duration> option) {
        try {
            return options.getOptional(option)
                    .map(value -> Duration.ofMillis(value.toMillis()))
                    .orElse(null);
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new ValidationException(
                    "Invalid value '%s' for option '%s'. Use a duration of 0 or more, such as '1 h'."
                            .formatted(options.toMap().get(option.key()), option.key()),
                    e);
        }
    }
}
