package io.flinklake.commit;

import static java.util.Objects.requireNonNull;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;

/**
 * Helpers that commit simple updates. These need no {@link TableUpdate} of their own, because they leave no marker in
 * the table that a retry could look for.
 */
public final class TableUpdates {
    /** One attempt. It sees one state of the table, and makes at most one commit on exactly that. */
    public interface Attempt<T> {
        T on(Table state) throws IOException;
    }

    private TableUpdates() {}

    /** Commits an idempotent change. It is retried after a conflict, and also after an unknown outcome. */
    public static <T> T retrying(TableLocation location, Attempt<T> attempt) {
        return retrying(location, new ReentrantLock(), attempt);
    }

    /** Like {@link #retrying(TableLocation, Attempt)}, but holds a lock during each attempt. */
    public static <T> T retrying(TableLocation location, Lock lock, Attempt<T> attempt) {
        return new Update<>(location, attempt).commit(lock);
    }

    /**
     * Commits a change that must not be applied twice. It is retried after a conflict, but not after an unknown
     * outcome.
     */
    public static <T> T once(TableLocation location, Attempt<T> attempt) {
        return new Update<>(location, attempt) {
            @Override
            public boolean canRepeatAfter(long sequenceNumber, TableMetadata state) {
                return false;
            }

            @Override
            public String adviceOnUnknownOutcome() {
                return "The table is whole either way; look at it before you run this again.";
            }
        }.commit(new ReentrantLock());
    }

    /**
     * Creates a table without a snapshot, unless a table already exists. Returns whether the table that exists
     * afterwards is the given one.
     */
    public static boolean create(TableLocation location, TableOperations operations, TableMetadata table) {
        new TableCommitter(location.toString(), operations, table.properties()).commitUnchecked(base -> {
            if (base == null) {
                ((HasTableOperations) pinned(location, operations, null, table))
                        .operations()
                        .commit(table, table);
            }
        });
        return table.uuid().equals(operations.current().uuid());
    }

    /**
     * Creates the plan's table unless it exists. If another writer creates it at the same time, that table must match
     * the plan.
     */
    public static void create(WritePlan plan, TableOperations operations) {
        if (operations.refresh() == null && !create(plan.location(), operations, plan.startingState(null))) {
            plan.startingState(operations.current());
        }
    }

    /**
     * Makes the commit on {@code state} also set and remove these properties. The state must be the table that an
     * {@link Attempt} receives, or one from {@link #pinned}.
     */
    public static void alongWith(Table state, Map<String, String> properties, Set<String> removed) {
        CommitAttempt attempt = (CommitAttempt) ((HasTableOperations) state).operations();
        attempt.alsoSet(properties);
        attempt.alsoRemove(removed);
    }

    /**
     * Returns a table that makes a single commit on top of {@code base}. The table starts from {@code state}, which
     * differs from {@code base} if the commit creates it.
     */
    public static Table pinned(
            TableLocation location, TableOperations operations, @Nullable TableMetadata base, TableMetadata state) {
        String dataFolder = WritePlan.dataFolder(location, state.properties());
        return new BaseTable(new CommitAttempt(operations, base, state, dataFolder, Map.of()), location.toString());
    }

    private static class Update<T> implements TableUpdate {
        private final TableLocation location;
        private final TableOperations operations;
        private final Attempt<T> attempt;
        private @Nullable T result;

        Update(TableLocation location, Attempt<T> attempt) {
            this.location = location;
            this.operations = ((HasTableOperations) location.load()).operations();
            this.attempt = attempt;
        }

        T commit(Lock lock) {
            new TableCommitter(
                            location.toString(),
                            operations,
                            operations.current().properties(),
                            lock)
                    .commitUnchecked(this);
            return requireNonNull(result);
        }

        @Override
        public void applyTo(@Nullable TableMetadata base) throws IOException {
            result = attempt.on(pinned(location, operations, base, requireNonNull(base)));
        }
    }
}
