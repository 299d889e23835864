package io.flinklake.commit.merge;

import io.flinklake.metastore.TombstoneFile;
import io.flinklake.scan.LiveFiles;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.schema.Waterline;
import io.flinklake.value.SortableValue;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowFinder;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Merges change files into one table. It keeps its view of the table, and its caches, from one merge to the next. */
public final class TableMerger implements AutoCloseable {
    /**
     * The settings of one writer or committer.
     *
     * @param cacheBytes the local disk space for caching rows
     * @param dropsLate whether changes to frozen rows are left out. Otherwise the commit's guard decides on them
     * @param share tells which keys this merger gets, given a scan of the key columns
     * @param mayHoldKeys false for a data file that is known to have none of those keys
     */
    public record Settings(
            SortSpace space,
            long cacheBytes,
            boolean dropsLate,
            Function<SnapshotScan, RowFinder.Share> share,
            Predicate<String> mayHoldKeys) {
        public static Settings ofAllKeys(SortSpace space, long cacheBytes, boolean dropsLate) {
            return new Settings(space, cacheBytes, dropsLate, any -> RowFinder.Share.ALL, any -> true);
        }
    }

    /** Whether changes apply to the table's rows, or are to replace them. */
    public enum Into {
        STORED_ROWS,
        EMPTY_TABLE
    }

    private final WritePlan plan;
    private final Settings settings;
    private volatile @Nullable StoredKeys stored;

    public TableMerger(WritePlan plan, Settings settings) {
        this.plan = plan;
        this.settings = settings;
    }

    /**
     * Merges a writer's changes into a state of the table, and writes the resulting data files.
     *
     * @param inFileOrder whether the changes are in the order that the data files need
     * @param tag what the names of the data files end with
     */
    public MergeResult merge(Table table, List<WrittenFile> changes, Into into, boolean inFileOrder, String tag)
            throws IOException, InterruptedException {
        if (into == Into.STORED_ROWS) {
            moveTo(table, table.currentSnapshot());
        }
        try (MergePass pass = new MergePass(
                plan, target(table, into), plan.suppliedIds(), inFileOrder ? null : settings.space(), tag)) {
            return pass.run(changes, null);
        }
    }

    /** The local disk space that cached rows take. Any thread may call it. */
    public long cachedBytes() {
        StoredKeys current = stored;
        return current == null ? 0 : current.cachedBytes();
    }

    @Override
    public void close() {
        StoredKeys current = stored;
        stored = null;
        if (current != null) {
            current.close();
        }
    }

    /** Merges some or all keys again, into the snapshot that this merger has moved to. */
    MergeResult mergeAgain(
            Table table,
            List<WrittenFile> changes,
            List<Integer> suppliedIds,
            Into into,
            @Nullable Set<List<SortableValue>> onlyKeys)
            throws IOException, InterruptedException {
        boolean needsSort =
                plan.layout().spec().isPartitioned() || plan.layout().order().isSorted();
        try (MergePass pass =
                new MergePass(plan, target(table, into), suppliedIds, needsSort ? settings.space() : null, "")) {
            return pass.run(changes, onlyKeys);
        }
    }

    /** The view of the table under its current schema and merge options. */
    StoredKeys view(Table table) {
        StoredKeys current = stored;
        if (current == null || !current.schema.id.equals(MergeSchema.idOf(plan, table))) {
            close();
            current = new StoredKeys(plan, new MergeSchema(plan, table), settings);
            stored = current;
        }
        return current;
    }

    List<LiveFiles.Change> moveTo(Table table, @Nullable Snapshot snapshot) {
        try {
            return view(table).moveTo(table, snapshot, settings.mayHoldKeys());
        } catch (RuntimeException e) {
            // The view may have moved halfway.
            close();
            throw e;
        }
    }

    MergeResult.Basis basis(Table table, Into into) {
        Snapshot snapshot = table.currentSnapshot();
        String schema = view(table).schema.id;
        return into == Into.EMPTY_TABLE
                ? new MergeResult.Basis(schema + " overwritten", null, List.of())
                : new MergeResult.Basis(
                        schema,
                        snapshot == null ? null : snapshot.snapshotId(),
                        TombstoneFile.Kind.DELETED.in(table.properties()));
    }

    /** The time before which this merger leaves changes out; {@code Long.MIN_VALUE} if it leaves none out. */
    long frozenBefore(Table table) {
        Waterline waterline = settings.dropsLate() ? plan.waterline().in(plan.table(), table.properties()) : null;
        return waterline == null ? Long.MIN_VALUE : new WaterlineLevels(plan.location(), waterline).current(table);
    }

    private MergePass.Target target(Table table, Into into) {
        StoredKeys view = view(table);
        return new MergePass.Target(
                view.schema, into == Into.STORED_ROWS ? view : null, basis(table, into), frozenBefore(table));
    }
}
