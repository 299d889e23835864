package io.flinklake.table.options;

import java.util.List;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.watermark.WatermarkEmitStrategy;

/** Refuses options that a streaming scan would otherwise silently ignore. Batch scans and sinks do not read them. */
public final class StreamOptionChecks {
    private static final String PER_COMMIT =
            "a lake source emits its watermark only once it has read a whole commit, backfill or folder";

    private StreamOptionChecks() {}

    /** Refuses watermark alignment and per-event watermarks. Flink accepts those options for every source. */
    public static void checkWatermarks(TableDefinition table) {
        for (ConfigOption<?> option : List.of(
                FactoryUtil.WATERMARK_ALIGNMENT_GROUP,
                FactoryUtil.WATERMARK_ALIGNMENT_MAX_DRIFT,
                FactoryUtil.WATERMARK_ALIGNMENT_UPDATE_INTERVAL)) {
            if (table.options().contains(option)) {
                throw invalid(table, option, "watermark alignment is not supported, as " + PER_COMMIT);
            }
        }
        if (table.options().get(FactoryUtil.WATERMARK_EMIT_STRATEGY) == WatermarkEmitStrategy.ON_EVENT) {
            throw invalid(table, FactoryUtil.WATERMARK_EMIT_STRATEGY, PER_COMMIT);
        }
    }

    /** Refuses a startup mode or consumer id on plain Parquet, which has no commits and is always read whole. */
    public static void checkNoPosition(TableDefinition table) {
        if (table.options().get(LakeOptions.SCAN_STARTUP_MODE) != LakeOptions.StartupMode.INITIAL) {
            throw invalid(table, LakeOptions.SCAN_STARTUP_MODE, "plain Parquet has no commits to start after");
        }
        if (table.options().contains(LakeOptions.SCAN_CONSUMER_ID)) {
            throw invalid(table, LakeOptions.SCAN_CONSUMER_ID, "plain Parquet cannot keep a stream's position");
        }
    }

    private static ValidationException invalid(TableDefinition table, ConfigOption<?> option, String why) {
        return new ValidationException("Invalid option '%s' of table %s: %s. Leave it out."
                .formatted(option.key(), table.declared().name(), why));
    }
}
