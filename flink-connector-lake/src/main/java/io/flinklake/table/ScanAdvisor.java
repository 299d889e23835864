package io.flinklake.table;

import io.flinklake.index.Index;
import io.flinklake.index.IndexChoice;
import io.flinklake.index.IndexChooser;
import io.flinklake.index.IndexDefinition;
import io.flinklake.index.IndexUse;
import io.flinklake.index.KeyRanges;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;

/** Answers the planner's questions about indexes and key order, for one scan whose columns and filter are final. */
public final class ScanAdvisor {
    private final TableDefinition table;
    private final ScanTarget target;
    private final ScanPlan plan;
    private final boolean streaming;

    ScanAdvisor(TableDefinition table, ScanTarget target, ScanPlan plan, boolean streaming) {
        this.table = table;
        this.target = target;
        this.plan = plan;
        this.streaming = streaming;
    }

    /**
     * Chooses the scan's indexes. A job that is {@code restoring} from a savepoint must start even if a forced index
     * has been dropped, and then uses none.
     */
    public IndexChoice chooseIndexes(boolean restoring) {
        IndexUse use = plan.indexes();
        if (!(target instanceof SnapshotScan stored)) {
            if (!use.names().isEmpty()) {
                throw new ValidationException(
                        "Invalid 'scan.index': plain Parquet has no index '%s'. Remove the option."
                                .formatted(use.names().get(0)));
            }
            return IndexChoice.NONE;
        }
        List<ColumnRef> columns = streaming
                ? Stream.concat(plan.columns().stream(), StreamScans.key(table, stored).stream())
                        .distinct()
                        .toList()
                : plan.columns();
        IndexChooser chooser = new IndexChooser(stored, columns, plan.filter(), plan.mayUseCoveringIndex());
        if (use.names().isEmpty()) {
            return use.automatic() && (!streaming || backfills()) ? chooser.cheapest() : IndexChoice.NONE;
        }
        boolean dropped = use.names().stream()
                .anyMatch(name -> !stored.stored().properties().containsKey(IndexDefinition.property(name)));
        return restoring && dropped ? IndexChoice.NONE : chooser.forced(use.names());
    }

    /**
     * Returns the column by whose values a backfill may be split into a union of scans. It is the first column of the
     * index key, or else of the table's sort order, that the filter does not fix to a single value.
     */
    public Optional<ColumnRef> branchColumn() {
        if (!mayBranch()
                || !(target instanceof SnapshotScan stored)
                || plan.indexes().names().size() > 1) {
            return Optional.empty();
        }
        Optional<IndexDefinition> index = IndexDefinition.allIn(stored.stored().properties()).stream()
                .filter(each -> plan.indexes().names().contains(each.name()))
                .findFirst();
        List<Integer> key = index.map(IndexDefinition::keyIds).orElseGet(stored::sortedBy);
        return KeyRanges.prefix(plan.filter(), stored, key).stream()
                .filter(values -> values.matchesNull() || values.values().points(1) == null)
                .findFirst()
                .filter(values -> !values.matchesNull())
                .filter(values -> index.isEmpty() || coversNearlyAll(stored, index.get()))
                .map(Filter.In::column);
    }

    /**
     * Whether the backfill may be split into a union of scans. A primary key rules that out, because a union has no
     * upsert key. So does a consumer id, because all branches would move the same tag.
     */
    public boolean mayBranch() {
        return streaming
                && backfills()
                && table.declared().primaryKey().isEmpty()
                && !table.options().contains(LakeOptions.SCAN_CONSUMER_ID);
    }

    /** The columns that the filter tests. */
    public List<ColumnRef> testedColumns() {
        return plan.filter().leaves().map(Filter.In::column).distinct().toList();
    }

    /** Whether the savepoint holds the state of a streaming scan with this scan's filter. */
    public boolean isIn(SavepointSummary savepoint) {
        return target instanceof SnapshotScan stored
                && savepoint.streams().stream().anyMatch(stream -> stream.hasFilter(stored, plan.filter()));
    }

    /** Whether the index covers at least 90% of the rows. Every branch has to scan the uncovered files again. */
    private boolean coversNearlyAll(SnapshotScan stored, IndexDefinition definition) {
        Index index = Index.load(stored.location(), definition);
        List<FileTask> files = stored.plan(plan.filter(), new ScanCounts());
        long lacking = files.stream()
                .filter(file -> !index.covers(file) || file.hasEqualityDeletes())
                .mapToLong(FileTask::rowCount)
                .sum();
        return lacking * 10 <= files.stream().mapToLong(FileTask::rowCount).sum();
    }

    /**
     * Refuses a lookup join that forces an index which the table does not have. Whether the index can serve the lookup
     * is known only at run time.
     */
    public void checkForLookups(boolean restoring) {
        if (!restoring && target instanceof SnapshotScan stored) {
            IndexChooser.checkExist(stored, plan.indexes().names());
        }
    }

    private boolean backfills() {
        return table.options().get(LakeOptions.SCAN_STARTUP_MODE) == LakeOptions.StartupMode.INITIAL;
    }
}
