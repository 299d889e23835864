package io.flinklake.commit;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

/** Runs a change of a table's metadata with the patience of our other commits. */
public final class Commits {
    /** One try. It makes at most one commit, and must be harmless to repeat after one that succeeded. */
    public interface Attempt<T> {
        T on(Table state) throws IOException;
    }

    private Commits() {}

    /**
     * Each try sees one state of the table, and commits only on top of exactly that.
     *
     * @param what the change, as a verb and its object for a message
     */
    public static <T> T retrying(TableLocation location, String what, Attempt<T> attempt) {
        return retrying(location, what, new ReentrantLock(), attempt);
    }

    /** The same for a change that must not be repeated, so it gives up on an unknown outcome. */
    public static <T> T once(TableLocation location, String what, Attempt<T> attempt) {
        return retrying(location, what, state -> {
            try {
                return attempt.on(state);
            } catch (CommitStateUnknownException e) {
                throw new TableException(
                        "Cannot tell whether the commit to %s of %s succeeded. The table is whole either way; look at it before you run this again."
                                .formatted(what, location),
                        e);
            }
        });
    }

    /** Holds a lock during each try. A writer that commits faster than one try takes would otherwise win every race. */
    public static <T> T retrying(TableLocation location, String what, Lock turn, Attempt<T> attempt) {
        TableOperations operations = ((HasTableOperations) location.load()).operations();
        CommitRetries retries = new CommitRetries(operations.current().properties());
        try {
            while (true) {
                try {
                    return attempt(location, operations, turn, attempt);
                } catch (CommitAttempt.LostRace e) {
                    if (!retries.awaitRetry()) {
                        throw new TableException(
                                "Cannot %s of %s: other writers came first on every try. Raise 'commit.retry.num-retries', or run it again."
                                        .formatted(what, location),
                                e);
                    }
                } catch (CommitStateUnknownException e) {
                    if (!retries.awaitStatusCheck()) {
                        throw new TableException(
                                "Cannot tell whether the commit to %s of %s succeeded. The table is whole either way; run it again."
                                        .formatted(what, location),
                                e);
                    }
                }
            }
        } catch (IOException | InterruptedException e) {
            ExceptionUtils.checkInterrupted(e);
            throw new TableException("Cannot %s of %s: %s".formatted(what, location, e), e);
        }
    }

    /** Has the commit that is made on a try's state set and remove these properties too. */
    public static void alongWith(Table state, Map<String, String> properties, Set<String> removed) {
        CommitAttempt attempt = (CommitAttempt) ((HasTableOperations) state).operations();
        attempt.alsoSet(properties);
        attempt.alsoRemove(removed);
    }

    private static <T> T attempt(TableLocation location, TableOperations operations, Lock turn, Attempt<T> attempt)
            throws IOException, InterruptedException {
        turn.lockInterruptibly();
        try {
            TableMetadata base = operations.refresh();
            String dataFolder = WritePlan.dataFolder(location, base.properties());
            return attempt.on(new BaseTable(
                    new CommitAttempt(operations, base, base, dataFolder, Map.of()), location.toString()));
        } finally {
            turn.unlock();
        }
    }
}
