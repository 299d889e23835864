package io.flinklake.maintenance.expire;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.Waterline;
import io.flinklake.value.SortableValue;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.roaringbitmap.RoaringBitmap;

/**
 * Removes the rows of a table that are older than some age. Under a waterline it removes only frozen rows.
 *
 * @param zone the time zone of a column that has none
 */
public record RowExpiry(String column, Duration age, ZoneId zone) implements Serializable {
    /** The table properties that hold the options {@code expire.after} and {@code expire.column}. */
    public static final String AGE = "lake.option.expire.after";

    public static final String COLUMN = "lake.option.expire.column";

    /** The table property that is set once rows have expired. */
    static final String HAS_RUN = "lake.has-expired-rows";

    public record Result(long rows, long wholeFiles) {}

    /** Refuses a table whose rows cannot expire by this column. */
    public void check(String table, TableMetadata state) {
        Types.NestedField field = state.schema().asStruct().field(column);
        if (field == null
                || !Set.of(Type.TypeID.DATE, Type.TypeID.TIMESTAMP, Type.TypeID.TIMESTAMP_NANO)
                        .contains(field.type().typeId())) {
            throw new ValidationException(
                    "Cannot expire rows of %s by '%s': it is no stored date or timestamp column. Name one in 'expire.column'."
                            .formatted(table, column));
        }
        if (state.formatVersion() < 2) {
            throw new ValidationException(
                    "Cannot expire rows of %s: its format version 1 cannot delete single rows. Upgrade it to 2 or 3."
                            .formatted(table));
        }
    }

    /** Removes the rows in one commit. A file is read only if its bounds do not tell which of its rows are too old, or for the keys that a waterline keeps frozen. */
    public Result run(TableLocation location, Lock commitLock) {
        location.checkWritable();
        Instant oldest = Instant.now().minus(age);
        return TableUpdates.retrying(location, commitLock, table -> {
            TableMetadata state = ((HasTableOperations) table).operations().current();
            check(location.toString(), state);
            TableSupport.checkNotMoved(location, state);
            Map<String, String> summary = new HashMap<>(Map.of(SnapshotKinds.EXPIRY, oldest.toString()));
            Types.NestedField time = state.schema().asStruct().field(column);
            Map<Types.NestedField, Long> limits = new LinkedHashMap<>(Map.of(time, limit(time, oldest)));
            Waterline waterline = Waterline.storedIn(table.properties());
            if (waterline != null) {
                long level = new WaterlineLevels(location, waterline).current(table);
                if (level == Waterline.NONE) {
                    return new Result(0, 0);
                }
                limits.merge(state.schema().findField(waterline.fieldId()), level, Math::min);
                summary.putAll(waterline.toProperties(level));
            }
            RowRemoval removal = rowsBelow(location, table, limits);
            if (!removal.isEmpty()) {
                TableUpdates.alongWith(table, Map.of(HAS_RUN, "true"), Set.of());
                FrozenRemoval.commit(location, table, removal, summary);
            }

            return new Result(removal.rows(), removal.wholeFiles());
        });
    }

    /** The least value that stays, in epoch days or milliseconds. */
    private long limit(Types.NestedField time, Instant oldest) {
        LocalDateTime local = LocalDateTime.ofInstant(oldest, zone);
        if (time.type().typeId() == Type.TypeID.DATE) {
            return local.toLocalDate().toEpochDay();
        }
        boolean hasZone = time.type().equals(Types.TimestampType.withZone())
                || time.type().equals(Types.TimestampNanoType.withZone());
        return (hasZone ? oldest : local.toInstant(ZoneOffset.UTC)).toEpochMilli();
    }

    private static RowRemoval rowsBelow(TableLocation location, Table table, Map<Types.NestedField, Long> limits) {
        SnapshotScan scan = SnapshotScan.of(
                location,
                table,
                limits.keySet().stream()
                        .map(field -> new BoundField(
                                field.name(),
                                field.type().typeId() == Type.TypeID.DATE ? new DateType() : new TimestampType(3),
                                field,
                                List.of()))
                        .toList());
        Iterator<Long> limit = limits.values().iterator();
        Filter tooOld = Filter.and(scan.leafColumns().stream()
                .map(column -> Filter.in(
                        column, ValueSet.atLeast(SortableValue.of(limit.next())).complement()))
                .toList());
        Map<String, FileScanTask> entries = scan.entries(tooOld);
        RowRemoval removal = new RowRemoval(null, table);
        try (TaskReader reader = new TaskReader(scan, new ScanCounts())) {
            for (FileTask file : scan.plan(tooOld, new ScanCounts())) {
                RoaringBitmap expired = reader.positions(file, tooOld);
                if (!expired.isEmpty()) {
                    removal.remove(
                            requireNonNull(entries.get(file.path())), reader.positions(file, Filter.all()), expired);
                }
            }
        }
        return removal;
    }
}
