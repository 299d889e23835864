package io.flinklake.commit.waterline;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.tombstone.ExpiredKeys;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ColumnSummary;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.StoredTimeColumn;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.Waterline;
import io.flinklake.value.SortableValue;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.KeyLookup;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Enforces the waterline for one commit attempt, against the table state that the attempt commits on. It decides from
 * column bounds where it can, and reads the files otherwise.
 */
public final class WaterlineGuard {
    private final WritePlan plan;
    private final Table table;
    private final Waterline waterline;
    private final StoredTimeColumn time;
    private final WaterlineErrors refusals;
    private final long level;
    private final ExpiredKeys expired;
    private final Map<String, RoaringBitmap> expiredByFile = new HashMap<>();

    private WaterlineGuard(WritePlan plan, Table table, Waterline waterline, NestedField field, ExpiredKeys expired) {
        this.expired = expired;
        this.plan = plan;
        this.table = table;
        this.waterline = waterline;
        this.time = new StoredTimeColumn(plan.location(), table, field);
        this.refusals = new WaterlineErrors(plan, field, waterline);
        this.level = new WaterlineLevels(plan.location(), waterline).current(table);
    }

    /** Returns the guard for an attempt, or null if neither the table nor the statement has a waterline. */
    public static @Nullable WaterlineGuard of(WritePlan plan, Table table, ExpiredKeys expired) {
        Waterline waterline = plan.waterline().in(plan.table(), table.properties());
        if (waterline == null) {
            return null;
        }
        NestedField field = table.schema().findField(waterline.fieldId());
        if (field == null) {
            throw new CommitRefusedException(
                    "Cannot commit to table %s: the column of its waterline was dropped. Remove the table properties that start with '%s'."
                            .formatted(plan.table(), Waterline.PREFIX));
        }
        return new WaterlineGuard(plan, table, waterline, field, expired);
    }

    /**
     * The fields whose bounds a {@link RowRemoval} should keep in its entries, so that the guard need not open those
     * files.
     */
    public static Set<Integer> boundedFields(@Nullable WaterlineGuard guard) {
        return guard == null ? Set.of() : Set.of(guard.waterline.fieldId());
    }

    /**
     * Checks the added and removed rows against the waterline, and refuses the commit if one violates it. Returns the
     * entries to set in both the table's properties and the snapshot's summary.
     *
     * @param cure a sentence for the error message that tells the user how to get past a frozen row
     */
    public Map<String, String> admit(List<DataFile> added, RowRemoval removal, String cure) {
        boolean enforced = plan.waterline().request().late() != WaterlineRules.Late.ALLOW;
        long next = level;
        for (DataFile file : added) {
            ColumnSummary times = times(file);
            if (times.count() < file.recordCount()) {
                throw refusals.nullTime();
            }
            long least = requireNonNull(times.min()).asLong();
            long greatest = requireNonNull(times.max()).asLong();
            refusals.checkNotAhead(greatest);
            if (enforced && least < level) {
                throw refusals.frozen("write", least, level, cure);
            }
            if (enforced && !withExpiredKeys(file).isEmpty()) {
                KeyLookup keys = new KeyLookup(SnapshotScan.ofFields(
                        plan.location(), table, plan.validation().keyIds()));
                throw refusals.expiredKey(
                        keys.describe(task(file), withExpiredKeys(file).first()), cure);
            }
            next = Math.max(next, waterline.levelAfter(greatest));
        }
        if (enforced) {
            removal.removedRows.forEach((entry, positions) -> {
                RoaringBitmap frozen = frozenAmong(entry, positions);
                if (!frozen.isEmpty()) {
                    SortableValue least = time.read(task(entry), RowScope.WHOLE_FILE.selecting(frozen), Filter.all())
                            .min();
                    throw refusals.frozen(
                            "change or remove", requireNonNull(least).asLong(), level, cure);
                }
            });
        }
        return waterline.toProperties(next);
    }

    /** The positions of a new file's rows that lie behind the waterline. */
    public RoaringBitmap frozenIn(DataFile file) {
        return frozen(task(file), time.bounds(file, spec(file)));
    }

    /** The positions of a new file's rows whose keys belong to frozen rows that have expired. */
    public RoaringBitmap withExpiredKeys(DataFile file) {
        return expiredByFile.computeIfAbsent(
                file.location(),
                any -> expired.positionsIn(task(file), table, plan.validation().keyIds()));
    }

    public RoaringBitmap frozenAmong(FileScanTask entry, RoaringBitmap positions) {
        Bounds bounds = time.bounds(entry.file(), entry.spec());
        return isAllOpen(bounds) ? new RoaringBitmap() : frozen(task(entry).selecting(positions), bounds);
    }

    private RoaringBitmap frozen(FileTask file, Bounds bounds) {
        if (isAllOpen(bounds)) {
            return new RoaringBitmap();
        }
        Filter behind = Filter.in(
                time.column(), ValueSet.atLeast(SortableValue.of(level)).complement());
        try (TaskReader reader = new TaskReader(time.target(), new ScanCounts())) {
            return reader.positions(file, behind);
        }
    }

    private boolean isAllOpen(Bounds bounds) {
        return level == Waterline.NONE
                || !bounds.mayHoldValue()
                || (bounds.lower() != null && bounds.lower().asLong() >= level);
    }

    /**
     * Returns the count and range of a new file's times. Our own files have exact bounds, so they normally have to be
     * read only if metrics are switched off.
     */
    private ColumnSummary times(DataFile file) {
        Bounds bounds = time.bounds(file, spec(file));
        return bounds.lower() == null || bounds.upper() == null || bounds.mayHoldNull()
                ? time.read(task(file), RowScope.WHOLE_FILE, Filter.all())
                : new ColumnSummary(file.recordCount(), bounds.lower(), bounds.upper());
    }

    private PartitionSpec spec(DataFile file) {
        return requireNonNull(table.specs().get(file.specId()));
    }

    private static FileTask task(DataFile written) {
        return FileTask.of(written.location(), written.fileSizeInBytes(), written.recordCount());
    }

    /** Ignores the file's deletes, because the rows of a {@link RowRemoval} are known to be live. */
    private static FileTask task(FileScanTask entry) {
        return IcebergFiles.task(entry).withoutDeletes();
    }
}
