package io.flinklake.source.stream;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.IgnoredRemovals;
import io.flinklake.scan.changelog.SnapshotRange;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * What a streaming scan emits.
 *
 * @param key the primary key's columns; empty if rows are identified only by their values
 * @param refusalOfOldState why this plan cannot be restored from state that release 0.1.0 wrote; null if it can
 */
public record StreamSpec(
        SnapshotScan target,
        ScanPlan scan,
        List<ColumnRef> key,
        boolean appendOnly,
        Following following,
        EventTimeSource eventTime,
        @Nullable String refusalOfOldState)
        implements Serializable {

    /**
     * How the stream follows the table's commits.
     *
     * @param start the snapshot range that it emits first
     */
    public record Following(
            SnapshotRange start,
            Duration discoveryInterval,
            @Nullable String consumerId,
            IgnoredRemovals ignored) implements Serializable {}

    /**
     * Where the stream's watermarks come from.
     *
     * @param watermarks null if the query needs none
     * @param timeColumn the column whose bounds stand in for rows that the filter skips, so that they still advance the
     *     watermark; null for none
     * @param waterline takes the place of {@code watermarks}; null for none
     */
    public record EventTimeSource(
            @Nullable WatermarkStrategy<RowData> watermarks,
            @Nullable ColumnRef timeColumn,
            @Nullable StreamWaterline waterline)
            implements Serializable {}

    /** The scan's columns, followed by those of the key that are not among them. */
    List<ColumnRef> columnsRead() {
        return Stream.concat(
                        scan.columns().stream(),
                        key.stream().filter(column -> !scan.columns().contains(column)))
                .toList();
    }

    ChangeFeed.Subscription subscription() {
        return new ChangeFeed.Subscription(
                target,
                columnsRead(),
                scan.filter(),
                !key.isEmpty(),
                appendOnly,
                following.consumerId(),
                following.ignored(),
                new ChangeFeed.Times(
                        eventTime.timeColumn(),
                        eventTime.waterline() == null
                                ? null
                                : eventTime.waterline().waterline()));
    }
}
