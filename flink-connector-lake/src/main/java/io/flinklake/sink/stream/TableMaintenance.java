package io.flinklake.sink.stream;

import io.flinklake.index.IndexRefresh;
import io.flinklake.maintenance.compact.FileGroups;
import io.flinklake.maintenance.expire.RowExpiry;
import io.flinklake.maintenance.expire.SinkExpiry;
import io.flinklake.maintenance.expire.SinkRowExpiry;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.ThreadSafeSimpleCounter;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts a streaming sink's table and expires its rows and snapshots, in rounds that a background thread of the committer
 * leads. That thread and the committer block each other only while committing. An exception here is counted and logged,
 * but a JVM error fails the job.
 */
public final class TableMaintenance implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableMaintenance.class);

    /** A table that never expires snapshots earns a warning once it has this many. */
    private static final int MANY_SNAPSHOTS = 1000;

    /** Which maintenance to run. */
    public record Spec(
            boolean compacts, SinkExpiry expiry, @Nullable SinkRowExpiry rows) implements Serializable {}

    private final Spec spec;
    private final WritePlan plan;
    private final SinkCompaction compaction;
    private final Lock commitLock;
    private final Consumer<TableMetadata> observer;
    private final BackgroundThread thread = new BackgroundThread("lake-maintenance");
    private final AtomicBoolean running = new AtomicBoolean();
    private final AtomicLong filesSinceLastRun = new AtomicLong();
    private final AtomicInteger writers = new AtomicInteger(1);
    private final Counter compacted = new ThreadSafeSimpleCounter();
    private final Counter expired = new ThreadSafeSimpleCounter();
    private final Counter failures = new ThreadSafeSimpleCounter();

    private volatile long succeededAt = System.nanoTime();
    private boolean warned;
    private volatile Instant nextRowExpiry;

    /** Creates the maintenance of a sink. The observer sees the table after each round. */
    TableMaintenance(
            Spec spec, WritePlan plan, SinkCompaction compaction, Lock commitLock, Consumer<TableMetadata> observer) {
        this.spec = spec;
        this.plan = plan;
        this.compaction = compaction;
        this.commitLock = commitLock;
        this.observer = observer;
        this.nextRowExpiry = spec.rows() == null ? Instant.MAX : Instant.EPOCH;
    }

    void registerMetrics(MetricGroup metrics) {
        metrics.counter("filesCompacted", compacted);
        metrics.counter("rowsExpired", expired);
        metrics.counter("upkeepFailures", failures);
        metrics.gauge("timeSinceMaintenanceMs", () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - succeededAt));
    }

    /** Notes that the sink has a writer with this index, which can take compaction tasks. */
    void sawWriter(int index) {
        writers.accumulateAndGet(index + 1, Math::max);
    }

    /**
     * Starts a round of maintenance once enough files have been committed, or rows are due to expire. It does not run after every commit, because
     * each round lists all of the table's files.
     */
    void afterCommit(long newFiles) {
        thread.checkAlive();
        if ((filesSinceLastRun.addAndGet(Math.max(1, newFiles)) >= FileGroups.FAN_IN
                        || nextRowExpiry.isBefore(Instant.now()))
                && running.compareAndSet(false, true)) {
            thread.execute(this::rounds);
        }
    }

    @Override
    public void close() throws InterruptedException {
        thread.close();
    }

    private void rounds() {
        try {
            do {
                filesSinceLastRun.set(0);
                boolean expiredRows = tolerate("expire rows of", this::expireRows);
                boolean compactedAll = !spec.compacts() || tolerate("compact", this::compact);
                if (!thread.isClosed()
                        && tolerate("expire snapshots of", this::expire)
                        && compactedAll
                        && expiredRows) {
                    succeededAt = System.nanoTime();
                }
            } while (filesSinceLastRun.get() >= FileGroups.FAN_IN && !thread.isClosed());
        } finally {
            running.set(false);
        }
    }

    private boolean expireRows() {
        if (spec.rows() != null && nextRowExpiry.isBefore(Instant.now())) {
            RowExpiry expiry = spec.rows().in(plan.location().load());
            if (expiry != null) {
                expired.inc(expiry.run(plan.location(), commitLock).rows());
            }
            nextRowExpiry = Instant.now()
                    .plus(SinkRowExpiry.pause(expiry == null ? spec.rows().planned() : expiry));
        }
        return true;
    }

    private boolean compact() throws IOException, InterruptedException {
        SinkCompaction.Round round = compaction.run(plan.location().load(), writers.get());
        compacted.inc(round.removedFiles());
        failures.inc(round.failedGroups());
        IndexRefresh.removeDeadSegments(plan.location(), Instant.now());
        return round.complete();
    }

    private boolean expire() {
        Table table = plan.location().load();
        TableOperations operations = ((HasTableOperations) table).operations();
        if (spec.expiry().appliesTo(table)) {
            spec.expiry().run(plan.location(), commitLock);
            operations.refresh();
        } else if (!warned && operations.current().snapshots().size() >= MANY_SNAPSHOTS) {
            warned = true;
            LOG.warn(
                    "Table {} has {} snapshots, and this sink expires none, so its metadata and the cost of a commit keep growing. Set 'sink.expire-snapshots.enabled' to 'true', or call expire_snapshots regularly.",
                    plan.table(),
                    operations.current().snapshots().size());
        }
        observer.accept(operations.current());
        return true;
    }

    /** Runs a part of a round, and returns whether all of it succeeded. */
    private boolean tolerate(String verb, Callable<Boolean> work) {
        try {
            return work.call();
        } catch (Exception e) {
            if (!thread.isClosed()) {
                failures.inc();
                LOG.warn("Cannot {} table {} now; the sink tries again later", verb, plan.table(), e);
            }
            return false;
        }
    }
}
