package io.flinklake.maintenance.expire;

import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.tombstone.ExpiredKeys;
import io.flinklake.commit.tombstone.TombstoneUpdate;
import io.flinklake.commit.tombstone.TombstoneWriter;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.StoredTimeColumn;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.Waterline;
import io.flinklake.value.SortableValue;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/** Commits a removal that may include frozen rows. Streams go on counting those, so their keys must stay frozen. */
public final class FrozenRemoval {
    private FrozenRemoval() {}

    /** Commits on the state that a {@link CommitAttempt} has pinned. */
    public static void commit(TableLocation location, Table table, RowRemoval removal, Map<String, String> summary)
            throws IOException {
        Waterline waterline = Waterline.storedIn(table.properties());
        List<Integer> keyIds = PrimaryKeys.of(table);
        // A key that includes the time stays frozen by that alone.
        List<TombstoneFile> keys = waterline == null || keyIds.isEmpty() || keyIds.contains(waterline.fieldId())
                ? List.of()
                : ExpiredKeys.write(location, table, keyIds, frozenRows(location, table, waterline, removal));
        try {
            new TombstoneUpdate(location, table, TombstoneFile.Kind.EXPIRED)
                    .add(keys)
                    .commitWith(() -> SnapshotCommit.run(
                            table, WritePlan.dataFolder(location, table.properties()), List.of(), removal, summary));
        } finally {
            TombstoneWriter.discard(location, keys);
        }
    }

    private static Map<FileScanTask, RoaringBitmap> frozenRows(
            TableLocation location, Table table, Waterline waterline, RowRemoval removal) {
        long level = new WaterlineLevels(location, waterline).current(table);
        Map<FileScanTask, RoaringBitmap> frozen = new LinkedHashMap<>();
        if (level != Waterline.NONE) {
            StoredTimeColumn time =
                    new StoredTimeColumn(location, table, table.schema().findField(waterline.fieldId()));
            Filter behind = Filter.in(
                    time.column(), ValueSet.atLeast(SortableValue.of(level)).complement());
            try (TaskReader reader = new TaskReader(time.target(), new ScanCounts())) {
                removal.removedRows.forEach((entry, rows) -> frozen.put(
                        entry,
                        reader.positions(
                                IcebergFiles.task(entry).withoutDeletes().selecting(rows), behind)));
            }
        }
        return frozen;
    }
}
