package io.flinklake.table;

import io.flinklake.store.scan.ScanTarget;
import io.flinklake.store.scan.TimeText;
import io.flinklake.store.scan.TimeTravel;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.Supplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/** Opens what a table's options tell a scan to read, when it is first needed and only once. */
final class ScanTargets implements Supplier<ScanTarget> {
    private final TableDefinition definition;
    private final TimeTravel travel;

    private @Nullable ScanTarget opened;

    ScanTargets(TableDefinition definition, ZoneId zone) {
        this.definition = definition;
        this.travel = travel(definition.options(), zone);
    }

    @Override
    public ScanTarget get() {
        if (opened == null) {
            opened = ScanTarget.open(definition.location(), definition.declared(), travel);
        }
        return opened;
    }

    private static TimeTravel travel(Configuration options, ZoneId zone) {
        Long snapshotId = options.get(LakeOptions.SCAN_SNAPSHOT_ID);
        String time = options.get(LakeOptions.SCAN_TIMESTAMP);
        String tag = options.get(LakeOptions.SCAN_TAG);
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
