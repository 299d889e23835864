package io.flinklake.catalog.procedure;

import io.flinklake.commit.waterline.WaterlineReset;
import io.flinklake.schema.Waterline;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code reset_waterline}: moves a waterline, even backwards, or changes its lateness. */
public final class ResetWaterline implements Procedure {

    private final TableResolver tables;

    ResetWaterline(TableResolver tables) {
        this.tables = tables;
    }

    /**
     * Resets the waterline. A time without an offset is read as UTC, so it equals the same value in a TIMESTAMP column
     * without a time zone.
     */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "waterline", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "lateness", type = @DataTypeHint("STRING"), isOptional = true)
            },
            output = @DataTypeHint("ROW<previous_waterline TIMESTAMP(3), current_waterline TIMESTAMP(3)>"))
    public Row[] call(ProcedureContext context, String table, @Nullable String waterline, @Nullable String lateness) {
        WaterlineReset.Result done = WaterlineReset.run(
                tables.location(Arguments.required("table", table)),
                waterline == null
                        ? null
                        : Arguments.time("waterline", waterline, ZoneOffset.UTC).toEpochMilli(),
                lateness == null ? null : Arguments.duration("lateness", lateness));
        return new Row[] {Row.of(time(done.before()), time(done.after()))};
    }

    private static @Nullable LocalDateTime time(long level) {
        return level == Waterline.NONE ? null : LocalDateTime.ofInstant(Instant.ofEpochMilli(level), ZoneOffset.UTC);
    }
}
