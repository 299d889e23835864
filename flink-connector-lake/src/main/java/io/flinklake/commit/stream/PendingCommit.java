package io.flinklake.commit.stream;

import io.flinklake.write.WrittenFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a streaming sink wrote for one checkpoint. It holds keys and no positions, so no other commit can outdate it.
 *
 * @param run names one start of a committer. Job and checkpoint ids would not do: a restore changes the one, and a
 *     rewind repeats the other
 * @param number counts a run's commits from 1
 * @param ledgerCount the table's {@link CommitLedger#count} at some time before the commit
 * @param files no two of their rows have one key
 * @param deletedKeys files that hold only key columns, and none of the keys of {@code files}
 */
public record PendingCommit(
        String run,
        long number,
        long ledgerCount,
        Destination destination,
        List<WrittenFile> files,
        List<WrittenFile> deletedKeys) {
    /**
     * The table as the files were written for it. A restored job may have been planned for a later state.
     *
     * @param tableUuid with its generation: see {@link io.flinklake.schema.TableGeneration#id}
     */
    public record Destination(
            @Nullable String tableUuid, int specId, int sortOrderId, List<Integer> keyIds, List<Integer> requiredIds) {}

    String id() {
        return run + ":" + number;
    }
}
