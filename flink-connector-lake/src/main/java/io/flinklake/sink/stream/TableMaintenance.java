package io.flinklake.sink.stream;

import io.flinklake.commit.stream.PendingCommit;
import io.flinklake.index.IndexRefresh;
import io.flinklake.maintenance.compact.Compactor;
import io.flinklake.maintenance.compact.FileGroups;
import io.flinklake.maintenance.compact.RewritePlan;
import io.flinklake.maintenance.expire.SnapshotExpiry;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.ThreadSafeSimpleCounter;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts a streaming sink's table and expires its snapshots on a background thread. That thread and the committer
 * block each other only while committing. An exception here is counted and logged, but a JVM error fails the job.
 */
public final class TableMaintenance implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableMaintenance.class);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    /**
     * Which maintenance to run.
     *
     * @param expiry null to keep all snapshots
     */
    public record Spec(boolean compacts, @Nullable SnapshotExpiry expiry) implements Serializable {}

    private final Spec spec;
    private final WritePlan plan;
    private final SortSpace space;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("lake-maintenance"));
    private final Lock commitLock;
    private final AtomicBoolean running = new AtomicBoolean();
    private final AtomicLong filesSinceLastRun = new AtomicLong();
    private final Counter compacted;
    private final Counter failures;
    private volatile @Nullable Error fatal;

    TableMaintenance(Spec spec, WritePlan plan, SortSpace space, Lock commitLock, MetricGroup metrics) {
        this.commitLock = commitLock;
        this.spec = spec;
        this.plan = plan;
        this.space = space;
        this.compacted = metrics.counter("filesCompacted", new ThreadSafeSimpleCounter());
        this.failures = metrics.counter("upkeepFailures", new ThreadSafeSimpleCounter());
    }

    /**
     * Starts a round of maintenance once enough files have been committed. It does not run after every commit, because
     * each round lists all of the table's files.
     */
    void afterCommit(PendingCommit commit) {
        Error error = fatal;
        if (error != null) {
            throw error;
        }
        filesSinceLastRun.addAndGet(Math.max(1, commit.files().size()));
        startIfDue();
    }

    @Override
    public void close() throws InterruptedException {
        thread.shutdownNow();
        if (!thread.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
            LOG.warn("The maintenance of {} has not ended yet", plan.table());
        }
    }

    private void startIfDue() {
        if ((spec.compacts() || spec.expiry() != null)
                && filesSinceLastRun.get() >= FileGroups.FAN_IN
                && running.compareAndSet(false, true)) {
            thread.execute(this::rounds);
        }
    }

    private void rounds() {
        try {
            do {
                filesSinceLastRun.set(0);
                round();
            } while (filesSinceLastRun.get() >= FileGroups.FAN_IN && !thread.isShutdown());
        } catch (Error e) {
            // An error that escapes this thread would make Flink end the whole process. It is rethrown on the task
            // thread instead, where it fails only the job.
            fatal = e;
        } finally {
            running.set(false);
        }
    }

    private void round() {
        if (spec.compacts()) {
            tolerate("compact", this::compact);
        }
        SnapshotExpiry expiry = spec.expiry();
        if (expiry != null && !thread.isShutdown()) {
            tolerate("expire snapshots of", () -> expiry.runAfterCommit(plan.location(), commitLock));
        }
    }

    private void compact() throws IOException, InterruptedException {
        RewritePlan rewrite = RewritePlan.of(
                plan.location(),
                plan.location().load(),
                plan.layout().properties(),
                (files, table, targetBytes) -> FileGroups.forStreamingSink(files, targetBytes));
        try (Compactor compactor = new Compactor(rewrite, space, commitLock)) {
            for (RewritePlan.Group group : rewrite.groups()) {
                compactor.rewrite(group);
            }
            compacted.inc(compactor.commit().removedFiles());
        }
        IndexRefresh.removeDeadSegments(plan.location(), Instant.now());
    }

    private void tolerate(String verb, ThrowingRunnable<Exception> work) {
        try {
            work.run();
        } catch (Exception e) {
            if (!thread.isShutdown()) {
                failures.inc();
                LOG.warn("Cannot {} table {} now; the sink tries again later", verb, plan.table(), e);
            }
        }
    }
}
