package io.flinklake.commit.waterline;

import io.flinklake.schema.Waterline;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.plan.WritePlan;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.apache.flink.util.TimeUtils;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Builds the errors for rows whose time violates the waterline. */
final class WaterlineErrors {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final String table;
    private final NestedField column;
    private final Waterline waterline;

    WaterlineErrors(WritePlan plan, NestedField column, Waterline waterline) {
        this.table = plan.table();
        this.column = column;
        this.waterline = waterline.withMaxAhead(plan.waterline().maxAhead(waterline));
    }

    CommitRefusedException nullTime() {
        return new CommitRefusedException(
                "Cannot write a row with NULL in column '%s' to table %s: that column has its waterline. Give the row a time, or filter it out."
                        .formatted(column.name(), table));
    }

    void checkNotAhead(long time) {
        if (waterline.isTooFarAhead(time, System.currentTimeMillis())) {
            throw new CommitRefusedException(
                    "Cannot write a row with %s in column '%s' to table %s: it is more than %s ahead of the clock, and its waterline would freeze the table. Correct the row, or raise 'waterline.max-ahead'."
                            .formatted(
                                    text(time),
                                    column.name(),
                                    table,
                                    TimeUtils.formatWithHighestUnit(waterline.maxAhead())));
        }
    }

    /**
     * Builds the error for a change to a frozen row.
     *
     * @param change what would be done to the row, as a verb
     */
    CommitRefusedException frozen(String change, long time, long level, String cure) {
        return new CommitRefusedException(
                "Cannot %s a row of table %s with %s in column '%s': it lies behind the waterline, %s. Nothing was changed. %s A committed change to a frozen row fails the streams that rely on the waterline."
                        .formatted(change, table, text(time), column.name(), text(level), cure));
    }

    CommitRefusedException expiredKey(String key, String cure) {
        return new CommitRefusedException(
                "Cannot write a row with the primary key %s to table %s: a frozen row with that key has expired or was erased, and streams that rely on the waterline still count it. Nothing was changed. %s To allow all expired keys again, call reset_waterline and rebuild those streams' output."
                        .formatted(key, table, cure));
    }

    private String text(long time) {
        boolean zoned = column.type().equals(Types.TimestampType.withZone())
                || column.type().equals(Types.TimestampNanoType.withZone());
        return TIME.format(Instant.ofEpochMilli(time)) + (zoned ? " UTC" : "");
    }
}
