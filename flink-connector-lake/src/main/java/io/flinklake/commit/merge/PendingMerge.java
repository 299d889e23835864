package io.flinklake.commit.merge;

import io.flinklake.commit.RowCopy;
import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.tombstone.TombstoneWriter;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.KeyLookup;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/** The changes of one commit, whose merge is brought up to date for each attempt. */
public final class PendingMerge {
    /** Receives late changes of one kind, as a change file that is narrowed to them. */
    public interface LateChanges {
        void accept(FileTask changes, RowKind kind) throws IOException;
    }

    private final WritePlan plan;
    private final TableMerger merger;
    private final List<Integer> suppliedIds;
    private final TableMerger.Into into;
    private final List<ChangeSet> sets;

    /**
     * Takes over the results that the writers have made.
     *
     * @param suppliedIds the fields that the changes give values for
     */
    public PendingMerge(
            WritePlan plan,
            TableMerger merger,
            List<ChangeSet> sets,
            List<Integer> suppliedIds,
            TableMerger.Into into) {
        this.plan = plan;
        this.merger = merger;
        this.sets = new ArrayList<>(sets);
        this.suppliedIds = suppliedIds;
        this.into = into;
    }

    /**
     * Returns the merge of all changes into a state of the table. Files of earlier results may be deleted, so no earlier
     * attempt may have succeeded.
     */
    public MergeResult into(Table table) throws IOException {
        MergeResult all = new MergeResult(merger.basis(table, into));
        try {
            for (int i = 0; i < sets.size(); i++) {
                ChangeSet set = sets.get(i);
                // If this fails halfway, the next attempt starts afresh.
                sets.set(i, new ChangeSet(set.files(), null));
                MergeResult merged = upToDate(table, set, all.basis);
                sets.set(i, new ChangeSet(set.files(), merged));
                all.add(merged);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while merging changes into table " + plan.table());
        }
        return all;
    }

    /** The stored rows that a result of {@link #into} replaces or deletes. */
    public RowRemoval removal(Table table, MergeResult result) {
        merger.moveTo(table, table.currentSnapshot());
        StoredKeys view = merger.view(table);
        RowRemoval removal = new RowRemoval(plan, table);
        removal.removeRows(view.schema.keys, view.files::entry, result.deleted, result.replaced);
        return removal;
    }

    public void forEachLate(Table table, MergeResult result, LateChanges consumer) throws IOException {
        SnapshotScan changes = merger.view(table).schema.changes;
        List<ColumnRef> columns = ColumnRef.all((RowType) changes.table().type());
        try (TaskReader reader = new TaskReader(changes, new ScanCounts())) {
            for (WrittenFile file : changeFiles()) {
                for (RowKind kind :
                        result.late.hasAnyIn(file.location()) ? List.of(RowKind.values()) : List.<RowKind>of()) {
                    Filter ofKind = Filter.in(
                            columns.get(columns.size() - 1), ValueSet.of(SortableValue.of(kind.toByteValue())));
                    RoaringBitmap late =
                            reader.positions(file.toTask().selecting(result.late.of(file.location())), ofKind);
                    if (!late.isEmpty()) {
                        consumer.accept(file.toTask().selecting(late), kind);
                    }
                }
            }
        }
    }

    /** Deletes the change files and other temporary files, once the table holds the commit or never will. */
    public void deleteInput() {
        WrittenFile.discard(plan.location().io(), changeFiles());
        results().forEach(result -> TombstoneWriter.discard(plan.location(), result.tombstones));
    }

    /** Deletes the merged files. Call it only if no attempt can have succeeded. */
    public void deleteOutput() {
        results().forEach(result -> result.discard(plan.location()));
        sets.replaceAll(set -> new ChangeSet(set.files(), null));
    }

    private List<WrittenFile> changeFiles() {
        return sets.stream().flatMap(set -> set.files().stream()).toList();
    }

    private Stream<MergeResult> results() {
        return sets.stream().flatMap(set -> Stream.ofNullable(set.merged()));
    }

    private MergeResult upToDate(Table table, ChangeSet set, MergeResult.Basis now)
            throws IOException, InterruptedException {
        MergeResult merged = set.merged();
        if (merged != null
                && merged.basis.schema().equals(now.schema())
                && merged.earliest >= merger.frozenBefore(table)) {
            if (merged.basis.equals(now)) {
                return merged;
            }
            MergeConflicts conflicts =
                    merged.lateChanges() > 0 ? null : MergeConflicts.find(plan, table, merger, set.files(), merged);
            if (conflicts != null) {
                merged.basis = now;
                if (!conflicts.keys().isEmpty()) {
                    merger.view(table).narrowTo(conflicts::partOf);
                    MergeResult again = merger.mergeAgain(table, set.files(), suppliedIds, into, conflicts.keys());
                    withdraw(table, merged, conflicts.keys());
                    merged.add(again);
                }
                return merged;
            }
        }
        if (merged != null) {
            merged.discard(plan.location());
        }
        merger.moveTo(table, table.currentSnapshot());
        return merger.mergeAgain(table, set.files(), suppliedIds, into, null);
    }

    /** Takes the new rows of some keys out of a result. Its tombstones stay, as each records a delete that did arrive. */
    private void withdraw(Table table, MergeResult merged, Set<List<SortableValue>> keys) throws IOException {
        KeyLookup lookup = new KeyLookup(merger.view(table).schema.keys);
        RowCopy copy = new RowCopy(
                plan.location(), table, table.schema(), plan.layout().properties());
        for (WrittenFile file : List.copyOf(merged.files)) {
            RoaringBitmap stale = lookup.positions(file.toTask(), keys::contains);
            if (!stale.isEmpty()) {
                merged.files.addAll(copy.without(file, stale, plan.dataFolder()));
                merged.files.remove(file);
                WrittenFile.discard(table.io(), List.of(file));
            }
        }
    }
}
