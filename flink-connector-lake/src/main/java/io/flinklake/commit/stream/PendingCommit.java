package io.flinklake.commit.stream;

import io.flinklake.write.WrittenFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a streaming sink wrote for one checkpoint. It identifies the rows to remove by key and not by position, so
 * concurrent commits cannot invalidate it.
 *
 * @param run identifies one start of the committer. Job and checkpoint ids would not do: a restore changes the job id,
 *     and a rewind to an older savepoint repeats checkpoint ids
 * @param number counts a run's commits from 1
 * @param ledgerCount the table's {@link CommitLedger#count} at some time before the commit
 * @param files the new data files. No two of their rows have the same primary key
 * @param deletedKeys files that hold only the primary keys to delete. None of those keys is also in {@code files}
 * @param diverted files for the late table, with the changes that the writers found to be late
 * @param overwrites whether the commit also removes the rows that the table had
 */
public record PendingCommit(
        String run,
        long number,
        long ledgerCount,
        Destination destination,
        List<WrittenFile> files,
        List<WrittenFile> deletedKeys,
        List<WrittenFile> diverted,
        boolean overwrites) {
    /**
     * The table's identity and layout when the files were written. A restored job may have been planned against a later
     * state of the table.
     *
     * @param tableUuid the table's UUID with its generation: see {@link io.flinklake.schema.TableGeneration#id}
     * @param suppliedIds the fields that change files give values for; empty if the files are data files
     * @param hasUpdateBefore whether change files are sure to hold the old row of each update
     */
    public record Destination(
            @Nullable String tableUuid,
            int specId,
            int sortOrderId,
            List<Integer> keyIds,
            List<Integer> requiredIds,
            List<Integer> suppliedIds,
            boolean hasUpdateBefore) {}

    /** Whether the files are change files, which the commit merges into the table's rows. */
    public boolean merges() {
        return !destination.suppliedIds().isEmpty();
    }

    public PendingCommit with(List<WrittenFile> otherDiverted, boolean nowOverwrites) {
        return new PendingCommit(
                run, number, ledgerCount, destination, files, deletedKeys, otherDiverted, nowOverwrites);
    }

    PendingCommit withFiles(List<WrittenFile> otherFiles, List<WrittenFile> otherKeys) {
        return new PendingCommit(run, number, ledgerCount, destination, otherFiles, otherKeys, diverted, overwrites);
    }

    /** This commit with the data files that merging its change files has given. */
    PendingCommit mergedInto(List<WrittenFile> dataFiles, Destination now) {
        return new PendingCommit(run, number, ledgerCount, now, dataFiles, deletedKeys, diverted, overwrites);
    }

    String id() {
        return run + ":" + number;
    }
}
