package io.flinklake.commit.merge;

import io.flinklake.commit.tombstone.KeyHasher;
import io.flinklake.commit.tombstone.TombstoneWriter;
import io.flinklake.commit.waterline.RowTimes;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.TaskReader;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.Vector;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.merge.KeyState;
import io.flinklake.write.merge.MergeEngine;
import io.flinklake.write.merge.RowMerger;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.KeyLookup;
import io.flinklake.write.rowlevel.KeyRuns;
import io.flinklake.write.rowlevel.RowFinder;
import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Reads change files once, applies their changes to the stored rows, and writes the rows that end up different. */
final class MergePass implements AutoCloseable {
    private static final long MAX_HELD_BYTES = 16 << 20;

    /**
     * The table into which changes are merged.
     *
     * @param stored null to merge into an empty table
     * @param frozenBefore changes to rows before this time are left out; {@code Long.MIN_VALUE} to leave none out
     */
    record Target(MergeSchema schema, @Nullable StoredKeys stored, MergeResult.Basis basis, long frozenBefore) {}

    /** Changes that wait for the lookup of their keys. {@code starts} has the rows at which a new key begins. */
    @SuppressWarnings("ArrayRecordComponent") // Nothing compares these.
    private record Held(String path, Batch changes, int[] starts) {}

    private final Target target;
    private final MergeSchema schema;
    private final RowMerger merger;
    private final RowMerger ofStoredRows;
    private final KeyHasher hasher;
    private final @Nullable RowTimes times;
    private final @Nullable RowSorter sorter;
    private final TableWriter files;
    private final TombstoneWriter tombstones;
    private final MergeResult result;
    private final List<Held> held = new ArrayList<>();

    /** The key whose changes are being applied, with what was stored for it and what has become of that. */
    private @Nullable RowData key;

    private StoredKeys.Found found = StoredKeys.Found.NOTHING;
    private KeyState initial = KeyState.of(null);
    private KeyState state = initial;

    /**
     * Prepares a pass.
     *
     * @param sortSpace null if the changes come in the order that the data files need
     * @param tag what the names of the data files end with
     */
    MergePass(WritePlan plan, Target target, List<Integer> suppliedIds, @Nullable SortSpace sortSpace, String tag) {

        this.target = target;
        this.schema = target.schema();
        this.merger = schema.newMerger(plan, suppliedIds);
        this.ofStoredRows = schema.newMerger(
                plan,
                schema.layout.fields().stream()
                        .map(field -> field.stored().fieldId())
                        .toList());
        this.hasher = schema.newHasher();
        this.times = RowTimes.of(plan, schema.layout);
        this.sorter = sortSpace == null
                ? null
                : new RowSorter(RowSorter.Spec.by(schema.layout::newSortKey), schema.rowType, sortSpace);
        this.files = plan.newWriter(schema.layout, plan.dataFolder());
        this.tombstones = new TombstoneWriter(plan.location());
        this.result = new MergeResult(target.basis());
        files.endNamesWith(tag);
    }

    /** Merges the changes of some keys, or of all if the set is null. */
    MergeResult run(List<WrittenFile> changes, @Nullable Set<List<SortableValue>> onlyKeys)
            throws IOException, InterruptedException {
        KeyRuns runs = new KeyRuns();
        List<ColumnRef> columns = ColumnRef.all((RowType) schema.changes.table().type());
        long heldKeys = 0;
        long heldBytes = 0;
        try (TaskReader reader = new TaskReader(schema.changes, new ScanCounts())) {
            for (WrittenFile file : changes) {
                RowScope rows = onlyKeys == null
                        ? RowScope.WHOLE_FILE
                        : RowScope.WHOLE_FILE.selecting(
                                new KeyLookup(schema.keys).positions(file.toTask(), onlyKeys::contains));
                try (FileScan scan = reader.scan(file.toTask(), rows, columns, Filter.all())) {
                    for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                        int[] starts = runs.starts(RowFinder.keysOf(batch, schema.keyColumns));
                        held.add(new Held(file.location(), batch, starts));
                        heldKeys += starts.length;
                        heldBytes += batch.bytes();
                        if (heldBytes >= MAX_HELD_BYTES
                                || target.stored() == null
                                || heldKeys >= target.stored().keysAtOnce()) {
                            applyHeld();
                            heldKeys = 0;
                            heldBytes = 0;
                        }
                    }
                }
            }
        }
        applyHeld();
        endKey();
        if (sorter != null) {
            sorter.drain(files::write);
        }
        result.tombstones.addAll(tombstones.complete());
        result.files.addAll(files.complete());
        return result;
    }

    @Override
    public void close() {
        try (files) {
            if (sorter != null) {
                sorter.close();
            }
        }
    }

    private void applyHeld() throws IOException {
        List<Batch> keys = held.stream()
                .map(each ->
                        RowFinder.keysOf(each.changes(), schema.keyColumns).take(each.starts(), each.starts().length))
                .toList();
        StoredKeys.Found[] stored =
                target.stored() == null ? null : target.stored().find(keys);
        int number = 0;
        for (int i = 0; i < held.size(); i++) {
            Held each = held.get(i);
            List<Vector> vectors = each.changes().columns();
            VectorRow changes = new VectorRow(vectors.subList(0, vectors.size() - 1));
            LongVector kinds = (LongVector) vectors.get(vectors.size() - 1);
            VectorRow keyRows = new VectorRow(keys.get(i).columns());
            for (int row = 0, next = 0; row < each.changes().size(); row++) {
                if (next < each.starts().length && each.starts()[next] == row) {
                    endKey();
                    beginKey(keyRows.copyAt(next++), stored == null ? StoredKeys.Found.NOTHING : stored[number++]);
                }
                KeyState after = merger.apply(state, changes.copyAt(row), RowKind.fromByteValue(kinds.getByte(row)));
                if (isLate(after)) {
                    result.late
                            .of(each.path())
                            .add(Math.toIntExact(each.changes().position(row)));
                } else {
                    state = after;
                }
            }
        }
        held.clear();
    }

    private void beginKey(RowData keyRow, StoredKeys.Found stored) {
        key = keyRow;
        found = stored;
        initial = new KeyState(
                stored.rows().isEmpty() ? null : stored.rows().get(0).row(), stored.deletedVersion(), null);
        state = initial;
        for (int i = 1; i < stored.rows().size(); i++) {
            state = ofStoredRows.merge(state, stored.rows().get(i).row(), RowKind.INSERT);
        }
    }

    /** Whether the step to a state would change a frozen row, or make one. */
    @SuppressWarnings("ReferenceEquality") // A change that is passed over gives the same object.
    private boolean isLate(KeyState after) {
        return times != null
                && after != state
                && target.frozenBefore() != Long.MIN_VALUE
                && (found.hasExpired()
                        || Math.min(times.timeOf(state.row()), times.timeOf(after.row())) < target.frozenBefore())
                && !merger.isSame(state.row(), after.row());
    }

    private void endKey() throws IOException {
        if (key == null) {
            return;
        }
        RowData row = state.row();
        boolean foldsDuplicates = found.rows().size() > 1 && schema.rules.engine() != MergeEngine.FIRST_ROW;
        boolean differs = foldsDuplicates || !merger.isSame(initial.row(), row);
        for (RowFinder.Hit hit : found.rows()) {
            result.read.of(hit.path()).add(hit.position());
            if (differs) {
                (row == null ? result.deleted : result.replaced).of(hit.path()).add(hit.position());
            }
        }
        if (differs && times != null) {
            result.earliest = Math.min(result.earliest, Math.min(times.timeOf(initial.row()), times.timeOf(row)));
        }
        if (differs && row != null) {
            write(row);
        } else if (state.deletedVersion() != null && !Arrays.equals(state.deletedVersion(), initial.deletedVersion())) {
            tombstones.add(hasher.hash(key), state.deletedVersion());
        }
    }

    private void write(RowData row) throws IOException {
        merger.checkComplete(row);
        if (times != null) {
            times.check(row);
        }
        if (sorter != null) {
            sorter.add(row);
        } else {
            files.write(row);
        }
    }
}
