package io.flinklake.table;

import io.flinklake.maintenance.expire.ConsumerTag;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.FolderScan;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.changelog.IgnoredRemovals;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.source.bounded.CheckpointedScan;
import io.flinklake.source.bounded.LakeSource;
import io.flinklake.source.delivery.AcknowledgedSource;
import io.flinklake.source.folder.FolderSource;
import io.flinklake.source.stream.StreamScan;
import io.flinklake.source.stream.StreamSpec;
import io.flinklake.source.stream.StreamWaterline;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.StreamOptionChecks;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.value.SortableValues;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Makes the streaming scan that a table's options ask for. */
final class StreamScans {
    private StreamScans() {}

    /**
     * Whether the table only has inserts. An explicit option overrides the stored property, so that a table in which
     * another engine has changed rows can still be read.
     */
    static boolean isAppendOnly(TableDefinition table, SnapshotScan target) {
        return table.options().getOptional(LakeOptions.APPEND_ONLY).orElse(target.isAppendOnly());
    }

    static StreamScan of(
            TableDefinition table,
            SnapshotScan target,
            ScanPlan scan,
            @Nullable WatermarkStrategy<RowData> watermarks,
            @Nullable StreamWaterline waterline,
            @Nullable String refusalOfOldState) {
        boolean appendOnly = isAppendOnly(table, target);
        if (!appendOnly && !scan.metadata().isEmpty()) {
            throw new ValidationException(
                    "Cannot stream metadata column '%s' of table %s: a compaction changes it, so a row could not be retracted as it was emitted. Leave it out, or use batch mode."
                            .formatted(
                                    scan.metadata().get(0).key(),
                                    table.declared().name()));
        }
        StreamOptionChecks.checkWatermarks(table);
        Configuration options = table.options();
        String consumerId = options.get(LakeOptions.SCAN_CONSUMER_ID);
        if (consumerId != null) {
            target.location().checkWritable();
        }
        return new StreamScan(
                new StreamSpec(
                        target,
                        scan,
                        key(table, target),
                        appendOnly,
                        new StreamSpec.Following(
                                start(table, target),
                                options.get(LakeOptions.SCAN_DISCOVERY_INTERVAL),
                                consumerId,
                                ignoredRemovals(table, appendOnly)),
                        new StreamSpec.EventTimeSource(
                                watermarks, watermarks == null ? null : timeColumn(table, scan), waterline),
                        refusalOfOldState),
                options.getOptional(LakeOptions.SCAN_PARALLELISM));
    }

    /** An updating stream passes an erasure on. If it relies on a waterline, its guard then drops or refuses the frozen rows. */
    private static IgnoredRemovals ignoredRemovals(TableDefinition table, boolean appendOnly) {
        LakeOptions.ExpiredRows expired = table.options().get(LakeOptions.SCAN_EXPIRED_ROWS);
        if (appendOnly && expired == LakeOptions.ExpiredRows.DELETE) {
            throw new ValidationException(
                    "Invalid option 'scan.expired-rows' = 'delete' for table %s: an append-only stream cannot retract rows. Also set 'append-only' = 'false' for this scan."
                            .formatted(table.declared().name()));
        }
        return new IgnoredRemovals(
                (appendOnly || expired != null) ? Boolean.valueOf(expired != LakeOptions.ExpiredRows.DELETE) : null,
                appendOnly && skipsFrozenChanges(table));
    }

    static boolean skipsFrozenChanges(TableDefinition table) {
        return table.options().get(LakeOptions.SCAN_FROZEN_CHANGES) == LakeOptions.FrozenChanges.SKIP;
    }

    /** Creates the bounded scan of plain Parquet, or of a past snapshot, in streaming mode. */
    static CheckpointedScan bounded(TableDefinition table, LakeSource source) {
        StreamOptionChecks.checkWatermarks(table);
        if (source.target() instanceof FolderScan) {
            StreamOptionChecks.checkNoPosition(table);
        }
        return new CheckpointedScan(source, table.options().getOptional(LakeOptions.SCAN_PARALLELISM));
    }

    /** Creates the stream that follows a folder of plain Parquet. */
    static SourceProvider following(
            TableDefinition table, FolderScan target, ScanPlan scan, @Nullable WatermarkStrategy<RowData> watermarks) {
        StreamOptionChecks.checkWatermarks(table);
        StreamOptionChecks.checkNoPosition(table);
        Configuration options = table.options();
        FolderSource source = new FolderSource(
                target,
                scan,
                watermarks,
                options.get(LakeOptions.SCAN_DISCOVERY_INTERVAL),
                options.get(LakeOptions.SCAN_UNFINISHED_FILE_TIMEOUT));
        return SourceProvider.of(new AcknowledgedSource<>(source), options.get(LakeOptions.SCAN_PARALLELISM));
    }

    /**
     * Returns the stream's waterline. It is empty unless the DDL has SOURCE_WATERMARK() on a stored column, and either
     * the DDL or the stored table has a lateness.
     */
    static Optional<StreamWaterline> waterline(TableDefinition table, SnapshotScan target) {
        String column = table.waterline().column();
        if (column == null) {
            return Optional.empty();
        }
        RowType columns = table.declared().rowType();
        Table stored = target.stored();
        return Optional.ofNullable(
                        table.waterline().bind(table.declared().name(), stored.schema(), stored.properties()))
                .map(waterline -> new StreamWaterline(waterline, ColumnRef.of(columns, columns.getFieldIndex(column))));
    }

    static StreamWaterline requireWaterline(TableDefinition table, SnapshotScan target) {
        String obstacle = table.waterline().column() == null
                ? "a computed or metadata column has no waterline. Put it on a stored timestamp column"
                : "the table has no waterline. Set 'waterline.lateness'";
        return waterline(table, target)
                .orElseThrow(() -> new ValidationException(
                        "Cannot stream table %s with SOURCE_WATERMARK(): %s, or give the WATERMARK an expression."
                                .formatted(table.declared().name(), obstacle)));
    }

    /**
     * Returns the primary key by which a stream orders its changes and pairs them into updates. The stream always reads
     * these columns. An append-only table needs none.
     */
    static List<ColumnRef> key(TableDefinition table, SnapshotScan target) {
        RowType columns = table.declared().rowType();
        return isAppendOnly(table, target)
                ? List.of()
                : table.declared().primaryKey().stream()
                        .map(name -> ColumnRef.of(columns, columns.getFieldIndex(name)))
                        .toList();
    }

    /**
     * Returns the column whose min/max statistics advance the watermark for rows that the filter skips, or null. Only
     * numbers and times qualify: string bounds are truncated, so they need not be the value of any row.
     */
    private static @Nullable ColumnRef timeColumn(TableDefinition table, ScanPlan scan) {
        return scan.columns().stream()
                .filter(column -> !scan.filter().equals(Filter.all())
                        && column.path().size() == 1
                        && column.name().equals(table.watermarkColumn()))
                .filter(column -> SortableValues.isSupported(column.type()) && !SortableValues.areBytes(column.type()))
                .findFirst()
                .orElse(null);
    }

    /**
     * Resolves the start position at planning time, so that a stream sees every commit made after its statement
     * returns.
     */
    private static SnapshotRange start(TableDefinition table, SnapshotScan target) {
        return switch (table.options().get(LakeOptions.SCAN_STARTUP_MODE)) {
            case INITIAL -> SnapshotRange.allOf(target.snapshotId());
            case LATEST -> {
                if (target.isTimeTravel()) {
                    throw new ValidationException(
                            "Invalid 'scan.startup.mode' = 'latest' beside 'scan.snapshot-id',"
                                    + " 'scan.timestamp' or 'scan.tag'. Use 'from-snapshot' or 'initial', or remove that option.");
                }
                yield SnapshotRange.at(target.snapshotId());
            }
            case FROM_SNAPSHOT ->
                target.isTimeTravel()
                        ? SnapshotRange.at(target.snapshotId())
                        : SnapshotRange.at(consumerPosition(table));
        };
    }

    private static long consumerPosition(TableDefinition table) {
        String consumerId = table.options().get(LakeOptions.SCAN_CONSUMER_ID);
        OptionalLong position =
                consumerId == null ? OptionalLong.empty() : new ConsumerTag(table.location(), consumerId).position();
        return position.orElseThrow(
                () -> new ValidationException(
                        "Invalid 'scan.startup.mode' = 'from-snapshot': it needs 'scan.snapshot-id',"
                                + " 'scan.timestamp', 'scan.tag', or the 'scan.consumer-id' of a stream that has run before. Set one."));
    }
}
