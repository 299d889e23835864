package io.flinklake.commit.waterline;

import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.TableUpdates;
import io.flinklake.commit.tombstone.TombstoneUpdate;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ColumnSummary;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.StoredTimeColumn;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.Waterline;
import io.flinklake.value.SortableValue;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Sets a table's waterline to a given level, or recomputes the level from the table's live rows. */
public final class WaterlineReset {
    /** The waterline's level before and after the reset. A level is {@link Waterline#NONE} while no row is frozen. */
    public record Result(long before, long after) {}

    private WaterlineReset() {}

    /**
     * Resets the waterline, and forgets the keys of expired rows. It commits an empty snapshot, because the existing snapshots record the old level.
     *
     * @param level the new level; null for the greatest time of a live row minus the lateness
     * @param lateness the new lateness; null to keep the current one
     */
    public static Result run(TableLocation location, @Nullable Long level, @Nullable Duration lateness) {
        location.checkWritable();
        return TableUpdates.retrying(location, table -> {
            Waterline old = Waterline.storedIn(table.properties());
            NestedField field = old == null ? null : table.schema().findField(old.fieldId());
            if (old == null || field == null) {
                throw new ValidationException(
                        "Cannot reset the waterline of %s: it has none. Write to it with 'waterline.lateness'."
                                .formatted(location));
            }
            if (level != null && old.isTooFarAhead(level, System.currentTimeMillis())) {
                throw new ValidationException(
                        "Invalid waterline for %s: %s is so far ahead of the clock that it would freeze the table. Give an earlier time."
                                .formatted(location, Instant.ofEpochMilli(level)));
            }
            Waterline waterline = lateness == null ? old : new Waterline(old.fieldId(), lateness, old.maxAhead());
            long before = new WaterlineLevels(location, old).current(table);
            long after = level != null ? level : fromRows(new StoredTimeColumn(location, table, field), waterline);

            Map<String, String> record = waterline.toProperties(after);
            Set<String> outdated = new HashSet<>(old.toProperties(0).keySet());
            outdated.removeAll(record.keySet());
            TableUpdates.alongWith(table, record, outdated);
            AppendFiles nothing = table.newFastAppend();
            record.forEach(nothing::set);
            new TombstoneUpdate(location, table, TombstoneFile.Kind.EXPIRED)
                    .clear()
                    .commitWith(() -> SnapshotCommit.commit(nothing));
            return new Result(before, after);
        });
    }

    /**
     * Computes the level by reading the live rows. File bounds would not do: the row that raised the waterline too far
     * has usually been deleted, but still counts in its file's bounds.
     */
    private static long fromRows(StoredTimeColumn time, Waterline waterline) {
        long now = System.currentTimeMillis();
        Filter plausible = Filter.in(
                time.column(),
                ValueSet.atLeast(SortableValue.of(now + waterline.maxAhead().toMillis()))
                        .complement());
        ColumnSummary times = ColumnSummary.EMPTY;
        for (FileTask file : time.target().plan(plausible, new ScanCounts())) {
            times = times.plus(time.read(file, RowScope.WHOLE_FILE, plausible));
        }
        SortableValue greatest = times.max();
        return greatest == null ? Waterline.NONE : waterline.levelAfter(greatest.asLong());
    }
}
