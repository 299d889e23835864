package io.flinklake.commit.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.CommitAttempt;
import io.flinklake.commit.RowCopy;
import io.flinklake.commit.RowRemoval;
import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.TableCommitter;
import io.flinklake.commit.TableUpdate;
import io.flinklake.commit.TableUpdates;
import io.flinklake.commit.TurnRequest;
import io.flinklake.commit.batch.ReplacedFiles;
import io.flinklake.commit.merge.MergeResult;
import io.flinklake.commit.merge.PendingMerge;
import io.flinklake.commit.merge.TableMerger;
import io.flinklake.commit.tombstone.ExpiredKeys;
import io.flinklake.commit.tombstone.TombstoneUpdate;
import io.flinklake.commit.waterline.WaterlineGuard;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.Sidecars;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.scan.FileStatsIndex;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.TableGeneration;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.KeySearch;
import io.flinklake.write.rowlevel.RowChanges;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Commits a streaming sink's checkpoints, each as one snapshot and at most once. Every attempt looks up the rows to
 * remove by primary key, in the same table state that it commits on. So concurrent writers cause only retries, never
 * conflicts.
 */
public final class StreamCommitter implements AutoCloseable {
    /** The key in a snapshot's summary that tells which commit of which run made it. */
    private static final String COMMIT_ID = "lake.commit-id";

    private static final String FROZEN_CURE =
            "Restore the job from its last checkpoint with 'waterline.on-late' = 'divert' or 'drop', or with 'waterline.enforce' = 'false', which commits the change.";

    private final WritePlan plan;
    private final TableOperations operations;

    private final KeySearch search;
    private final TurnRequest others;
    private final Lock commitLock = new ReentrantLock(true);
    private @Nullable Diversion diversion;
    private ExpiredKeys expiredKeys;
    private @Nullable TableMerger merger;
    private TableMetadata known;

    private @Nullable FileStatsIndex directory;
    /** The sidecars of the commit that is being made; null until an attempt needs them. */
    private @Nullable List<String> sidecars;

    private Counts counts = Counts.NONE;

    /**
     * What one commit did.
     *
     * @param rowsRemoved the existing rows that it deleted or replaced
     * @param lateRows the rows that it dropped because of the waterline
     */
    public record Counts(long rows, long rowsRemoved, long files, long bytes, long lateRows) {
        static final Counts NONE = new Counts(0, 0, 0, 0, 0);

        Counts withLateRows(long late) {
            return new Counts(rows, rowsRemoved, files, bytes, late);
        }
    }

    /** Creates the table if it is new, without a snapshot, so that other jobs can start to read it. */
    public StreamCommitter(WritePlan plan, TableOperations operations, KeySearch search) {
        this.search = search;
        this.expiredKeys = new ExpiredKeys(plan.location(), 0);
        this.others = new TurnRequest(operations);
        this.plan = plan;
        this.operations = operations;

        TableUpdates.create(plan, operations);
        this.known = plan.startingState(operations.refresh());
    }

    /** Makes this committer append late changes to a table, and not only drop them. */
    public void divertTo(LateTable late) {
        diversion = new Diversion(plan, late, search);
    }

    /** Gives this committer room to cache keys, and to merge change files. Call it before the first commit. */
    public void use(SortSpace space, long cacheBytes) {
        expiredKeys = new ExpiredKeys(plan.location(), cacheBytes);
        merger = new TableMerger(
                plan,
                TableMerger.Settings.ofAllKeys(
                        space, cacheBytes, plan.waterline().request().late() == WaterlineRules.Late.DROP));
    }

    /** Gives the files of one checkpoint the identity under which they are committed. */
    public PendingCommit seal(String run, long number, List<WrittenFile> files, List<WrittenFile> deletedKeys) {
        // Refresh first: with a stale ledger count, an idle sink's new commit would be classed as FORGOTTEN.
        known = plan.startingState(requireNonNull(operations.refresh()));
        return new PendingCommit(
                run,
                number,
                new CommitLedger(known).count(),
                destination(),
                List.copyOf(files),
                List.copyOf(deletedKeys),
                List.of(),
                false);
    }

    /**
     * Commits unless the table already has this commit, and returns once it does. The commits of a run must be passed
     * in order.
     */
    public Counts commit(PendingCommit commit) throws IOException, InterruptedException {
        return commit(commit, WriterFiles.of(commit));
    }

    /** Like {@link #commit(PendingCommit)}, given the same files by writer, with what each has found out. */
    public Counts commit(PendingCommit commit, List<WriterFiles> writers) throws IOException, InterruptedException {
        others.giveWay();
        ReplacedRows replaced = new ReplacedRows(commit, writers, search);
        PendingMerge merge = commit.merges()
                ? new PendingMerge(
                        plan,
                        requireNonNull(merger),
                        writers.stream().map(WriterFiles::changes).toList(),
                        commit.destination().suppliedIds(),
                        commit.overwrites() ? TableMerger.Into.EMPTY_TABLE : TableMerger.Into.STORED_ROWS)
                : null;
        sidecars = null;
        counts = Counts.NONE;
        new TableCommitter(plan.table(), operations, plan.layout().properties(), commitLock).commit(new TableUpdate() {
            @Override
            public boolean isAppliedIn(TableMetadata state) {
                known = plan.startingState(state);
                return holds(commit);
            }

            @Override
            public void applyTo(@Nullable TableMetadata base) throws IOException {
                known = plan.startingState(requireNonNull(base));
                attempt(commit, replaced, merge);
            }

            @Override
            public String adviceOnUnknownOutcome() {
                return "A restart from the last checkpoint tries again, and applies it once.";
            }
        });
        if (diversion != null) {
            diversion.finish(commit);
        }
        WrittenFile.discard(operations.io(), commit.deletedKeys());
        if (merge != null) {
            merge.deleteInput();
        }
        return counts;
    }

    /**
     * The lock that is held during each attempt. The sink's other threads take it for their own commits, so that they
     * do not race this committer.
     */
    public Lock commitLock() {
        return commitLock;
    }

    /** The newest state of the table that this committer has seen or made. */
    public TableMetadata table() {
        return known;
    }

    @Override
    public void close() {
        expiredKeys.close();
        if (merger != null) {
            merger.close();
        }
    }

    private PendingCommit.Destination destination() {
        return new PendingCommit.Destination(
                TableGeneration.id(known),
                plan.layout().spec().specId(),
                plan.sortOrderId(known),
                plan.validation().keyIds(),
                LayoutValidation.requiredIds(plan),
                plan.merges() ? plan.suppliedIds() : List.of(),
                new MergeOptions(plan.layout().properties()).needsUpdateBefore());
    }

    private boolean holds(PendingCommit commit) {
        String uuid = commit.destination().tableUuid();
        if (uuid != null && !uuid.equals(TableGeneration.id(known))) {
            throw new CommitRefusedException(
                    "Cannot restore the sink of table %s: its state holds files for another table than the one at %s. Check 'path', or start the job without its state, as an INSERT OVERWRITE that rebuilds its target."
                            .formatted(plan.table(), plan.location()));
        }
        CommitLedger.Finding finding = new CommitLedger(known).find(commit);
        if (finding == CommitLedger.Finding.FORGOTTEN
                && !SnapshotCommit.isAmong(known.snapshots(), COMMIT_ID, commit.id())) {
            throw new CommitRefusedException(
                    "Cannot restore the sink of table %s: the table no longer records whether it holds commit %s of the job's state. Use a newer savepoint, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target."
                            .formatted(plan.table(), commit.id()));
        }
        return finding != CommitLedger.Finding.NOT_COMMITTED;
    }

    private void attempt(PendingCommit commit, ReplacedRows holders, @Nullable PendingMerge merge) throws IOException {
        plan.checkMergeOptions(known);
        PendingCommit.Destination destination = commit.destination();
        MergeOptions merging = new MergeOptions(known.properties());
        if ((merging.merges() && !commit.merges()) || (merging.needsUpdateBefore() && !destination.hasUpdateBefore())) {
            throw new CommitRefusedException(
                    "Cannot restore the sink of table %s: its state holds changes that were prepared for other merge options. Set those again, restore the job and stop it with a savepoint. Then change the options."
                            .formatted(plan.table()));
        }
        LayoutValidation.check(plan, destination.requiredIds(), known.schema());
        List<Integer> key = destination.keyIds().isEmpty()
                ? PrimaryKeys.of(known, operations.io())
                : PrimaryKeys.identifierIds(known.schema());
        if (!key.equals(destination.keyIds())) {
            throw new CommitRefusedException(
                    "Cannot go on writing to table %s: its primary key is now %s. Change the DDL to fit the table, and start the job without its state, as an INSERT OVERWRITE that rebuilds its target."
                            .formatted(plan.table(), known.schema().identifierFieldNames()));
        }
        CommitAttempt attempt =
                new CommitAttempt(operations, known, known, plan.dataFolder(), new CommitLedger(known).with(commit));
        Table table = new BaseTable(attempt, plan.table());
        for (WrittenFile file : commit.files()) {
            if (!operations.io().newInputFile(file.location()).exists()) {
                throw new CommitRefusedException(
                        "Cannot commit to table %s: its new file %s is gone, perhaps removed as an orphan. Restore the file, or an earlier savepoint."
                                .formatted(plan.table(), file.location()));
            }
        }
        if (diversion == null && !commit.diverted().isEmpty()) {
            throw new CommitRefusedException(
                    "Cannot restore the sink of table %s: its state holds changes for a late table. Restore it with 'waterline.on-late' = 'divert', as before."
                            .formatted(plan.table()));
        }
        WaterlineGuard guard = WaterlineGuard.of(plan, table, expiredKeys);
        if (merge != null) {
            publishMerged(attempt, table, commit, merge, guard);
        } else if (guard != null && plan.waterline().request().late() == WaterlineRules.Late.DROP) {
            publishOnTime(attempt, table, commit, holders, guard);
        } else {
            if (diversion != null) {
                diversion.note(commit, commit.diverted());
            }
            publish(attempt, table, commit, removal(table, commit, holders, guard), guard);
        }
    }

    /** Commits the rows that result from the commit's change files. */
    private void publishMerged(
            CommitAttempt attempt,
            Table table,
            PendingCommit commit,
            PendingMerge merge,
            @Nullable WaterlineGuard guard)
            throws IOException {
        MergeResult result = merge.into(table);
        PendingCommit rows = commit.mergedInto(result.files(), destination());
        RowRemoval removal = commit.overwrites()
                ? removal(table, rows, new ReplacedRows(rows, search), guard)
                : merge.removal(table, result);
        TombstoneUpdate tombstones = new TombstoneUpdate(plan.location(), table, TombstoneFile.Kind.DELETED);
        if (commit.overwrites() && !(plan.partitions().replacement() instanceof OverwriteScope.NamedPartition)) {
            tombstones.clear();
        }
        List<WrittenFile> diverted = diversion == null ? List.of() : diversion.noteLate(commit, table, merge, result);
        try {
            tombstones.add(result.tombstones()).commitWith(() -> publish(attempt, table, rows, removal, guard));
        } catch (CommitAttempt.LostRace | CommitRefusedException e) {
            if (diversion != null) {
                diversion.discard(diverted);
            }
            if (e instanceof CommitRefusedException) {
                merge.deleteOutput();
            }
            throw e;
        }
        counts = counts.withLateRows(result.lateChanges());
    }

    /** Commits without the late rows. They are dropped before the key lookup, so that they replace no existing row. */
    private void publishOnTime(
            CommitAttempt attempt, Table table, PendingCommit commit, ReplacedRows holders, WaterlineGuard guard)
            throws IOException {
        LateRowRemoval late = new LateRowRemoval(plan, table, commit, diversion);
        late.dropFrozen(guard);
        RowRemoval removal = removal(
                table, late.rest(), late.dropped() == 0 ? holders : new ReplacedRows(late.rest(), search), guard);
        if (!commit.overwrites() && !removal.isEmpty() && late.dropChangesOfFrozen(guard, removal)) {
            sidecars = null;
            removal = removal(table, late.rest(), new ReplacedRows(late.rest(), search), guard);
        }
        if (diversion != null) {
            diversion.note(commit, late.diverted());
        }
        try {
            publish(attempt, table, late.rest(), removal, guard);
        } catch (CommitAttempt.LostRace | CommitRefusedException e) {
            late.deleteMade();
            throw e;
        }
        counts = counts.withLateRows(late.dropped());
        late.deleteReplaced();
    }

    private RowRemoval removal(
            Table table, PendingCommit commit, ReplacedRows holders, @Nullable WaterlineGuard guard) {
        PendingCommit.Destination destination = commit.destination();
        List<DataFile> replaced = commit.overwrites() ? ReplacedFiles.ofStream(plan, known, table.io()) : List.of();
        Set<String> gone = replaced.stream().map(DataFile::location).collect(Collectors.toSet());
        RowRemoval removal = RowRemoval.find(
                plan, table, new RowChanges(), List.of(), replaced, WaterlineGuard.boundedFields(guard));
        if (!destination.keyIds().isEmpty()) {
            FileStatsIndex files = directory(table, destination.keyIds(), WaterlineGuard.boundedFields(guard));
            RowChanges rows = holders.findIn(files, table);
            removal.removeRows(
                    files.target(),
                    path -> gone.contains(path) ? null : files.entry(path),
                    rows.removed(),
                    rows.rowsWithSameKeys());
        }
        return removal;
    }

    private void publish(
            CommitAttempt attempt,
            Table table,
            PendingCommit commit,
            RowRemoval removal,
            @Nullable WaterlineGuard guard)
            throws IOException {
        List<DataFile> added = dataFiles(commit);
        Map<String, String> waterline = guard == null
                ? Map.of()
                : guard.admit(
                        added,
                        removal,
                        commit.overwrites()
                                ? "To replace frozen rows too, run it with the hint 'waterline.enforce' = 'false'."
                                : FROZEN_CURE);
        attempt.alsoSet(waterline);
        if (added.isEmpty() && removal.isEmpty()) {
            // Nothing changes: the keys to delete do not exist, and any new rows were late. Commit the properties
            // without a snapshot, so that the ledger keeps this commit from being tried again.
            attempt.commit(known, known);
        } else {
            Map<String, String> summary = new HashMap<>(waterline);
            summary.put(COMMIT_ID, commit.id());
            if (commit.merges()) {
                summary.put(SnapshotKinds.MERGE, "true");
            } else if (!commit.overwrites()) {
                summary.putAll(SnapshotKinds.blindWrite(commit.destination().keyIds()));
            }
            summary.putAll(Sidecars.summary(sidecars(table, commit)));
            SnapshotCommit.run(table, plan.dataFolder(), added, removal, summary);
        }
        known = attempt.current();
        counts = new Counts(
                added.stream().mapToLong(DataFile::recordCount).sum(),
                removal.rows(),
                added.size(),
                added.stream().mapToLong(DataFile::fileSizeInBytes).sum(),
                0);
    }

    /**
     * Stores the commit's deleted keys with its snapshot. A key that matched no row leaves no other trace, yet a
     * statement that takes effect before this commit must not insert it.
     */
    private List<String> sidecars(Table table, PendingCommit commit) throws IOException {
        if (sidecars == null && !commit.deletedKeys().isEmpty()) {
            Schema key = TypeUtil.select(
                    table.schema(), Set.copyOf(commit.destination().keyIds()));
            sidecars = new RowCopy(plan.location(), table, key, Map.of())
                    .write(commit.deletedKeys(), RowScope.WHOLE_FILE, Sidecars.folder(plan.location())).stream()
                            .map(WrittenFile::location)
                            .toList();
        }
        return sidecars == null ? List.of() : sidecars;
    }

    private List<DataFile> dataFiles(PendingCommit commit) {
        PartitionSpec spec = known.spec(commit.destination().specId());
        return commit.files().stream()
                .map(file -> file.toDataFile(spec, commit.destination().sortOrderId()))
                .toList();
    }

    private FileStatsIndex directory(Table table, List<Integer> keyIds, Set<Integer> boundedFields) {
        if (directory == null || directory.schemaId() != table.schema().schemaId()) {
            // Rebuild after a schema change, which may have widened the type of a key column.
            SnapshotScan keys = SnapshotScan.ofFields(plan.location(), table, keyIds);
            directory = new FileStatsIndex(keys, keys.leafColumns(), boundedFields);
        }

        return directory;
    }
}
