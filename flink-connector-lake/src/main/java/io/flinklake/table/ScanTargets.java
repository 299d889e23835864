package io.flinklake.table;

import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TimeTravel;
import io.flinklake.scan.folder.TimeText;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.Supplier;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/** Opens the table, snapshot or folder that a scan reads. It does so lazily, and once for each execution. */
final class ScanTargets implements Supplier<ScanTarget> {
    private final TableDefinition definition;
    private final ReadableConfig session;
    private final TimeTravel travel;

    private @Nullable ScanTarget opened;
    private @Nullable StatementContext openedFor;

    ScanTargets(TableDefinition definition, ReadableConfig session) {
        this.definition = definition;
        this.session = session;
        this.travel = travel(definition.options(), LakeTableFactory.sessionZone(session));
    }

    /**
     * Returns the target, which is reopened for each new statement. A Table API object keeps its sources, and each
     * execution must see the table's current state.
     */
    @Override
    @SuppressWarnings("ReferenceEquality") // Each statement has exactly one context.
    public ScanTarget get() {
        StatementContext statement = StatementContext.of(session);
        if (opened == null || (statement.hasBegun() && statement != openedFor)) {
            opened = ScanTarget.open(
                    definition.location(),
                    definition.declared(),
                    travel,
                    new TimeOptions(
                            TimeOptions.OldCalendar.CONVERT,
                            LakeTableFactory.sessionZone(session),
                            !definition.options().get(LakeOptions.PARQUET_UTC_TIMEZONE)),
                    wouldFollowFolder());
            // What was opened while parsing may be old by the time that the statement is executed.
            openedFor = statement.hasBegun() ? statement : null;
        }
        if (statement.hasBegun() && opened instanceof SnapshotScan table) {
            opened = statement.atCommonSnapshot(table);
        }
        return opened;
    }

    /** Whether the scan is a stream that waits for new files, if it reads plain Parquet. */
    boolean wouldFollowFolder() {
        return session.get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.BATCH
                && definition.options().contains(LakeOptions.SCAN_DISCOVERY_INTERVAL);
    }

    private static TimeTravel travel(Configuration options, ZoneId zone) {
        Long snapshotId = options.get(LakeOptions.SCAN_SNAPSHOT_ID);
        String time = options.get(LakeOptions.SCAN_TIMESTAMP);
        String tag = options.get(LakeOptions.SCAN_TAG);
        Long asOf = options.get(LakeOptions.SCAN_AS_OF);
        if (asOf != null) {
            if (snapshotId != null || time != null || tag != null) {
                throw new ValidationException(
                        "Invalid FOR SYSTEM_TIME AS OF beside 'scan.snapshot-id', 'scan.timestamp' or 'scan.tag'. Use only one.");
            }
            return new TimeTravel(null, Instant.ofEpochMilli(asOf));
        }
        if (tag != null && (snapshotId != null || time != null)) {
            throw new ValidationException(
                    "Invalid option 'scan.tag' beside 'scan.snapshot-id' or 'scan.timestamp'. Set only one.");
        }
        if (time == null) {
            return new TimeTravel(snapshotId, null, tag);
        }
        if (snapshotId != null) {
            throw new ValidationException("Invalid options 'scan.snapshot-id' and 'scan.timestamp'. Set only one.");
        }
        try {
            return new TimeTravel(
                    null,
                    time.matches("\\d{1,18}")
                            ? Instant.ofEpochMilli(Long.parseLong(time))
                            : TimeText.parse(time, zone));
        } catch (DateTimeException e) {
            throw new ValidationException(
                    "Invalid value '" + time + "' for option 'scan.timestamp'. Use '2026-01-31 12:00:00', with or"
                            + " without an offset, or milliseconds since 1970.",
                    e);
        }
    }
}
