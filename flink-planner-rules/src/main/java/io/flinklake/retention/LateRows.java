package io.flinklake.retention;

import io.flinklake.schema.Advice;
import java.util.List;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.utils.DateTimeUtils;
import org.apache.flink.types.RowKind;

/**
 * Handles late changes, which touch frozen rows. None may be processed, because the state that it would need may have
 * been dropped.
 */
final class LateRows {
    private final String tables;
    private final boolean drops;
    private final Counter dropped;

    LateRows(List<String> tables, boolean drops, MetricGroup metrics) {
        this.tables = String.join(" or ", tables);
        this.drops = drops;
        this.dropped = metrics.counter("lateRowsDropped");
    }

    /**
     * Converts a watermark to the waterline, 1 ms later. A change at the waterline is legal; one at the watermark is
     * not.
     */
    static long waterline(long watermark) {
        return watermark == Long.MIN_VALUE || watermark == Long.MAX_VALUE ? watermark : watermark + 1;
    }

    /** Counts the row as dropped, or fails the job. The failure suppresses restarts, which would hit the same row. */
    void reject(RowKind kind, long time, long watermark) {
        if (drops) {
            dropped.inc();
            return;
        }
        throw new SuppressRestartsException(new TableException(
                "Cannot keep the result exact: table %s %s a frozen row. Its time is %s, and the waterline is at %s. Restore the job with 'scan.frozen-changes' = 'skip' on that table, or %s. If this can recur, allow a greater lateness or set 'lake.retention.enabled' to false."
                        .formatted(
                                tables,
                                kind == RowKind.INSERT ? "has added" : "has changed",
                                text(time),
                                watermark == Long.MAX_VALUE
                                        ? "the end of time, since the job was drained"
                                        : text(watermark + 1),
                                Advice.START_OVER)));
    }

    private static String text(long millis) {
        return DateTimeUtils.formatTimestamp(TimestampData.fromEpochMillis(millis), "yyyy-MM-dd HH:mm:ss.SSS");
    }
}
