package io.flinklake.commit;

import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * The retry loop that every commit goes through. It loads the table's newest state, applies an update to it, and starts
 * again if another writer has committed in between or if the outcome is unknown.
 *
 * <p>After an attempt whose outcome is unknown, {@link #commit} reports every failure as an unknown outcome.
 * So a runtime exception from that method means that nothing was committed, and the caller may delete its files.
 */
public final class TableCommitter {
    /** After each this many lost races, a commit asks the table's streaming sinks to wait. */
    private static final int LOSSES_BEFORE_REQUEST = 3;

    /** What a request allows for the backoff, beside the attempts themselves. */
    private static final Duration REQUEST_MARGIN = Duration.ofSeconds(4);

    private final String table;
    private final TableOperations operations;
    private final CommitRetries retries;
    private final Lock lock;

    /** Creates a committer that does not coordinate with other threads. */
    public TableCommitter(String table, TableOperations operations, Map<String, String> properties) {
        this(table, operations, properties, new ReentrantLock());
    }

    /**
     * Creates a committer that shares a lock with other threads. Without the lock, a thread that commits more often
     * than another can finish an attempt would win every race.
     *
     * @param table the table's name for error messages
     * @param properties the properties that hold the retry limits
     * @param lock held during each attempt
     */
    public TableCommitter(String table, TableOperations operations, Map<String, String> properties, Lock lock) {
        this.table = table;
        this.operations = operations;
        this.retries = new CommitRetries(properties);
        this.lock = lock;
    }

    /** Commits the update, and returns once the table contains it. */
    public void commit(TableUpdate update) throws IOException, InterruptedException {
        Attempts attempts = new Attempts(update);
        try {
            Failsafe.with(
                            retries.afterUnknownOutcome()
                                    .handle(CommitStateUnknownException.class)
                                    .build(),
                            retries.afterConflict()
                                    .handle(CommitAttempt.LostRace.class)
                                    .build())
                    .run(attempts::next);
        } catch (RuntimeException e) {
            if (e instanceof FailsafeException && e.getCause() instanceof InterruptedException interrupted) {
                throw interrupted;
            }
            if (attempts.doubt != null) {
                throw new UnfinishedCommitException(
                        "Cannot tell whether the commit to table %s succeeded. %s"
                                .formatted(table, update.adviceOnUnknownOutcome()),
                        e);
            }
            if (e instanceof FailsafeException) {
                ExceptionUtils.tryRethrowIOException(e.getCause());
            }
            if (e instanceof CommitAttempt.LostRace) {
                throw new UnfinishedCommitException(
                        "Cannot commit to table %s: the commit conflicted with concurrent writers %d times, and nothing was changed. Raise 'commit.retry.num-retries', or run it again."
                                .formatted(table, attempts.count),
                        e);
            }
            throw e;
        } finally {
            if (attempts.losses >= LOSSES_BEFORE_REQUEST) {
                new TurnRequest(operations).withdraw();
            }
        }
    }

    /** Like {@link #commit}, for a caller that cannot throw checked exceptions. */
    public void commitUnchecked(TableUpdate update) {
        try {
            commit(update);
        } catch (UnfinishedCommitException e) {
            throw new TableException(e.getMessage(), e);
        } catch (IOException | InterruptedException e) {
            ExceptionUtils.checkInterrupted(e);
            throw new TableException("Cannot commit to table %s: %s".formatted(table, e), e);
        }
    }

    /** The first attempt whose outcome is unknown, with the table's last sequence number before that attempt. */
    private record UnknownOutcome(long sequenceNumber, CommitStateUnknownException cause) {}

    /** The attempts at one update. */
    private final class Attempts {
        private final TableUpdate update;
        private @Nullable UnknownOutcome doubt;
        private int count;
        private int losses;

        Attempts(TableUpdate update) {
            this.update = update;
        }

        void next() throws IOException, InterruptedException {
            count++;
            lock.lockInterruptibly();
            long start = System.nanoTime();
            try {
                attemptOn(operations.refresh());
            } catch (CommitAttempt.LostRace e) {
                if (++losses % LOSSES_BEFORE_REQUEST == 0) {
                    // The next attempt may still lose to a commit that has already begun.
                    new TurnRequest(operations).place(REQUEST_MARGIN.plusNanos(3 * (System.nanoTime() - start)));
                }
                throw e;
            } finally {
                lock.unlock();
            }
        }

        @SuppressWarnings("ReferenceEquality") // Iceberg tells states of a table apart by identity.
        private void attemptOn(@Nullable TableMetadata base) throws IOException {
            if (base != null && update.isAppliedIn(base)) {
                return;
            }
            if (base != null && doubt != null && !update.canRepeatAfter(doubt.sequenceNumber(), base)) {
                throw new IllegalStateException("The table does not show whether it holds the commit", doubt.cause());
            }
            try {
                update.applyTo(base);
            } catch (CommitStateUnknownException e) {
                if (doubt == null) {
                    doubt = new UnknownOutcome(base == null ? 0 : base.lastSequenceNumber(), e);
                }
                throw e;
            } catch (RuntimeException e) {
                // Another writer's compaction and expiry can delete a file after the refresh and before it is read. If
                // the table has changed, treat the missing file as a lost race and retry.
                if (ExceptionUtils.findThrowable(e, NotFoundException.class).isPresent()
                        && operations.refresh() != base) {
                    throw new CommitAttempt.LostRace(e);
                }
                throw e;
            }
        }
    }
}
