package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.expire.SnapshotExpiry;
import io.flinklake.metastore.TableLocation;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** {@code expire_snapshots}: removes old snapshots, and the files that only they needed. */
public final class ExpireSnapshots implements Procedure {

    private final TableResolver tables;

    ExpireSnapshots(TableResolver tables) {
        this.tables = tables;
    }

    /**
     * Expires snapshots. Omitted arguments default to the table's {@code history.expire.*} properties, or else to
     * Iceberg's defaults.
     */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "older_than", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "retain_last", type = @DataTypeHint("INT"), isOptional = true)
            },
            output = @DataTypeHint("ROW<expired_snapshots BIGINT, deleted_files BIGINT>"))
    public Row[] call(
            ProcedureContext context, String table, @Nullable String olderThan, @Nullable Integer retainLast) {
        if (retainLast != null && retainLast < 1) {
            throw new ValidationException(
                    "Invalid value '%s' for argument 'retain_last'. Use 1 or more.".formatted(retainLast));
        }
        TableLocation location = tables.location(Arguments.required("table", table));
        Map<String, String> stored = location.load().properties();
        Instant time = olderThan != null && olderThan.matches("\\s*\\d{4}-.*")
                ? Arguments.time("older_than", olderThan, new CallerSession(context).zone())
                : null;
        Duration age = olderThan != null && time == null
                ? Arguments.duration("older_than", olderThan)
                : Duration.ofMillis(PropertyUtil.propertyAsLong(
                        stored, TableProperties.MAX_SNAPSHOT_AGE_MS, TableProperties.MAX_SNAPSHOT_AGE_MS_DEFAULT));
        int least = retainLast != null
                ? retainLast
                : PropertyUtil.propertyAsInt(
                        stored, TableProperties.MIN_SNAPSHOTS_TO_KEEP, TableProperties.MIN_SNAPSHOTS_TO_KEEP_DEFAULT);
        Stream<TableLocation> others = tables.tablesThatMayShareFiles(table);
        SnapshotExpiry.Result done = time == null
                ? new SnapshotExpiry(age, least).run(location, others)
                : SnapshotExpiry.runBefore(time.toEpochMilli(), least, location, others);
        return new Row[] {Row.of(done.snapshots(), done.files())};
    }
}
