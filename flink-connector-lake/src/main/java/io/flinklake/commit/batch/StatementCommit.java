package io.flinklake.commit.batch;

import io.flinklake.commit.CommitAttempt;
import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.TableCommitter;
import io.flinklake.commit.TableUpdate;
import io.flinklake.commit.merge.MergeResult;
import io.flinklake.commit.merge.PendingMerge;
import io.flinklake.commit.tombstone.ExpiredKeys;
import io.flinklake.commit.tombstone.TombstoneUpdate;
import io.flinklake.commit.waterline.WaterlineGuard;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.schema.Waterline;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;

/**
 * Commits one statement as one snapshot, at most once however often it is run. Each attempt takes one state of the
 * table, makes every check against it, and commits only on top of exactly that state.
 */
public final class StatementCommit implements TableUpdate {
    /** The key in a snapshot's summary that tells which statement made it. */
    public static final String STATEMENT_ID = "lake.statement-id";

    private static final String FROZEN_CURE =
            "Leave the row out, or give the table the hint /*+ OPTIONS('waterline.enforce' = 'false') */.";

    private final WritePlan plan;
    private final TableOperations operations;
    private final String statementId;
    private List<WrittenFile> files;
    private final RowChanges changes;
    private @Nullable Rebase rebase;
    private @Nullable PendingMerge merge;
    private long cacheBytes;

    public StatementCommit(
            WritePlan plan,
            TableOperations operations,
            String statementId,
            List<WrittenFile> files,
            RowChanges changes) {
        this.plan = plan;
        this.operations = operations;
        this.statementId = statementId;
        this.files = files;
        this.changes = changes;
    }

    /** Makes the statement commit the rows that result from some changes, in place of its files. */
    public StatementCommit merging(PendingMerge changeFiles) {
        merge = changeFiles;
        return this;
    }

    /** Lets the commit's lookups cache keys in this much local disk space. */
    public StatementCommit withKeyCache(long bytes) {
        cacheBytes = bytes;
        return this;
    }

    /**
     * Commits in a task's attempt with this number, counted from 0.
     *
     * @param discard deletes the statement's files. It runs only after a refusal in the first attempt: after any other failure
     *     a restart needs the files, and after a restart an earlier attempt may have committed them
     */
    public void runInAttempt(int taskAttempt, Runnable discard) throws IOException, InterruptedException {
        if (taskAttempt > 0) {
            runAgain();
            return;
        }
        try {
            run();
        } catch (CommitRefusedException e) {
            discard.run();
            throw e;
        }
    }

    /**
     * Commits after a task restart. An earlier run may already have committed, and its snapshot may have expired since.
     * Fails if the table can no longer show whether that happened.
     */
    public void runAgain() throws IOException, InterruptedException {
        TableMetadata table = operations.refresh();
        if (table != null
                && plan.target().matches(table)
                && !isAppliedIn(table)
                && !canRepeatAfter(plan.target().sequenceNumber(), table)) {
            throw new IOException(
                    "Cannot tell whether the job committed to table %s before it restarted: snapshots have expired since the statement was planned. Check the table's rows before you run the statement again."
                            .formatted(plan.table()));
        }
        run();
    }

    /**
     * Commits the statement, and returns once the table contains it. It never deletes the written data files.
     *
     * @throws CommitRefusedException only if no attempt of this call can have succeeded
     */
    public void run() throws IOException, InterruptedException {
        new TableCommitter(plan.table(), operations, plan.layout().properties()).commit(this);
    }

    /**
     * Searches all snapshots and not only the current branch, so that a statement that was rolled back is not committed
     * again.
     */
    @Override
    public boolean isAppliedIn(TableMetadata state) {
        return SnapshotCommit.isAmong(state.snapshots(), STATEMENT_ID, statementId);
    }

    /**
     * Allows a retry only if no later snapshot has expired, because an expired one might have been this statement's.
     */
    @Override
    public boolean canRepeatAfter(long sequenceNumber, TableMetadata state) {
        long kept = state.snapshots().stream()
                .filter(snapshot -> snapshot.sequenceNumber() > sequenceNumber)
                .count();
        return kept == state.lastSequenceNumber() - sequenceNumber;
    }

    @Override
    public String adviceOnUnknownOutcome() {
        return "Its files were kept. Look for a snapshot with %s = %s before you run the statement again."
                .formatted(STATEMENT_ID, statementId);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Iceberg tells states of a table apart by identity.
    public void applyTo(@Nullable TableMetadata base) throws IOException {
        TableMetadata state = plan.startingState(base);
        CommitAttempt attempt = new CommitAttempt(operations, base, state, plan.dataFolder(), Map.of());
        Table table = new BaseTable(attempt, plan.table());
        plan.checkMergeOptions(state);
        MergeResult merged = merge == null ? null : merge.into(table);
        files = merged == null ? files : merged.files();
        checkNoNewKey(state);
        List<DataFile> added = dataFiles(state);
        RowRemoval removal;
        Map<String, String> waterline;
        try (ExpiredKeys expired = new ExpiredKeys(plan.location(), cacheBytes)) {
            WaterlineGuard guard = WaterlineGuard.of(plan, table, expired);
            removal = merge != null && merged != null
                    ? merge.removal(table, merged)
                    : removal(table, added, WaterlineGuard.boundedFields(guard));
            waterline = guard == null ? Map.of() : guard.admit(added, removal, FROZEN_CURE);
        }
        attempt.alsoSet(waterline);
        if (base != null && base == state && added.isEmpty() && removal.isEmpty()) {
            if (!waterline.isEmpty() && Waterline.storedIn(base.properties()) == null) {
                attempt.commit(base, base);
            }
            return;
        }

        Map<String, String> summary = new HashMap<>(waterline);
        summary.put(STATEMENT_ID, statementId);
        if (plan.merges()) {
            summary.put(SnapshotKinds.MERGE, "true");
        } else if (plan.validation().blind()) {
            summary.putAll(SnapshotKinds.blindWrite(plan.validation().keyIds()));
        }
        TombstoneUpdate tombstones = new TombstoneUpdate(plan.location(), table, TombstoneFile.Kind.DELETED);
        OverwriteScope replaced = plan.partitions().replacement();
        if (replaced.equals(new OverwriteScope.NamedPartition(Map.of()))
                || (!(replaced instanceof OverwriteScope.Nothing)
                        && state.spec().isUnpartitioned())) {
            tombstones.clear();
        }
        tombstones.commitWith(() -> SnapshotCommit.run(table, plan.dataFolder(), added, removal, summary));
    }

    /** Checks the statement for conflicts, and finds the rows that it removes from this state of the table. */
    private RowRemoval removal(Table table, List<DataFile> added, Set<Integer> boundedFields) throws IOException {
        List<Snapshot> later = commitsToPrecede(table);
        if (later.isEmpty()) {
            return removalWithoutRebase(table, added, boundedFields);
        }
        Long start = later.get(0).parentId();
        if (rebase == null || !rebase.continues(start, table)) {
            RowRemoval atStart = removalWithoutRebase(asOf(start, table), added, Set.of());
            rebase = new Rebase(plan, files, start, atStart, ReplacedFiles.mightOverlap(plan, added, table.specs()));
        }
        rebase.advance(table);
        RowRemoval removal = rebase.removal(table, added, boundedFields);
        removal.countUpdated(changes.updated());
        return removal;
    }

    private RowRemoval removalWithoutRebase(Table table, List<DataFile> added, Set<Integer> boundedFields) {
        new ConflictDetection(plan, table).check(changes);
        List<DataFile> replaced = ReplacedFiles.find(plan, added, metadata(table), operations.io());
        return RowRemoval.find(plan, table, changes, files, replaced, boundedFields);
    }

    /**
     * The newest commits, oldest first, that count as if they had come after this statement. For an overwrite those are
     * all since its query's snapshot. A DELETE, UPDATE or MERGE can precede only blind writes and compactions: any
     * other commit has read the table without this statement's changes.
     */
    private List<Snapshot> commitsToPrecede(Table table) {
        if (plan.partitions().replacement() instanceof OverwriteScope.AsRead read) {
            return SnapshotCommit.after(read.snapshotId(), table)
                    .filter(any -> read.snapshotId() == null || table.snapshot(read.snapshotId()) != null)
                    .orElseThrow(() -> ConflictDetection.refusal(
                            plan,
                            "rolled the table back, or expired snapshots since the one that this statement read"));
        }
        List<Snapshot> unseen = plan.validation().reads().stream()
                .map(read -> read.target().snapshotId() != null
                                && table.snapshot(read.target().snapshotId()) == null
                        ? List.<Snapshot>of()
                        : SnapshotCommit.after(read.target().snapshotId(), table)
                                .orElse(List.of()))
                .min(Comparator.comparingInt(List::size))
                .orElse(List.of());
        boolean yields = plan.validation()
                .statement()
                .mayPrecedeBlindWrites(plan.layout().properties());
        int first = unseen.size();
        while (first > 0
                && (SnapshotKinds.isOwnCompaction(unseen.get(first - 1))
                        || (yields && SnapshotKinds.isBlindWrite(unseen.get(first - 1))))) {
            first--;
        }
        return unseen.subList(first, unseen.size());
    }

    /** The table with an earlier snapshot as its current one, or with none. */
    private Table asOf(@Nullable Long snapshotId, Table table) {
        TableMetadata.Builder then = TableMetadata.buildFrom(metadata(table));
        if (snapshotId == null) {
            then.removeRef(SnapshotRef.MAIN_BRANCH);
        } else {
            then.setBranchSnapshot(snapshotId, SnapshotRef.MAIN_BRANCH);
        }
        return new BaseTable(new StaticTableOperations(then.build(), table.io()), plan.table());
    }

    private static TableMetadata metadata(Table table) {
        return ((HasTableOperations) table).operations().current();
    }

    private void checkNoNewKey(TableMetadata state) {
        String checkedAt = state.properties().get(PrimaryKeys.CHECKED_AT);
        if (!files.isEmpty()
                && checkedAt != null
                && !checkedAt.equals(plan.layout().properties().get(PrimaryKeys.CHECKED_AT))) {
            throw ConflictDetection.refusal(plan, "gave the table a primary key");
        }
    }

    private List<DataFile> dataFiles(TableMetadata table) {
        // Use the planned spec as bound to the current schema, in which a source column's type may have been widened.
        PartitionSpec spec = table.spec(plan.layout().spec().specId());
        int orderId = plan.sortOrderId(table);
        for (WrittenFile file : files) {
            if (!operations.io().newInputFile(file.location()).exists()) {
                throw new IllegalStateException(
                        "Cannot commit to table %s: its new file %s is gone. Run the statement again."
                                .formatted(plan.table(), file.location()));
            }
        }
        return files.stream().map(file -> file.toDataFile(spec, orderId)).toList();
    }
}
