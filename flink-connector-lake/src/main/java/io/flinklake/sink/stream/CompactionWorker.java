package io.flinklake.sink.stream;

import io.flinklake.maintenance.compact.RewriteTask;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.ThreadSafeSimpleCounter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the committer's compaction tasks on a background thread of one writer. */
final class CompactionWorker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CompactionWorker.class);

    /** Tasks appear soon after a checkpoint, so the pause between two polls starts short then, and doubles. */
    private static final long SHORTEST_PAUSE_MS = 50;

    private static final long LONGEST_PAUSE_MS = 60_000;

    private final BackgroundThread thread = new BackgroundThread("lake-compaction");
    private final Semaphore checkpoints = new Semaphore(0);
    private final CompactionQueues queues;
    private final SortSpace space;
    private final Counter rewritten;

    CompactionWorker(CompactionQueues queues, SortSpace space, MetricGroup metrics) {
        this.queues = queues;
        this.space = space;
        this.rewritten = metrics.counter("compactionTasks", new ThreadSafeSimpleCounter());
    }

    void start() {
        thread.execute(this::serve);
    }

    void checkpointCompleted() {
        thread.checkAlive();
        checkpoints.release();
    }

    @Override
    public void close() throws InterruptedException {
        thread.close();
    }

    private void serve() {
        long pause = LONGEST_PAUSE_MS;
        while (!thread.isClosed()) {
            try {
                if (checkpoints.tryAcquire(pause, TimeUnit.MILLISECONDS)) {
                    checkpoints.drainPermits();
                    pause = SHORTEST_PAUSE_MS / 2;
                }
                pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
                for (RewriteTask task = queues.tasks().poll();
                        task != null;
                        task = thread.isClosed() ? null : queues.tasks().poll()) {
                    run(task);
                    pause = SHORTEST_PAUSE_MS;
                }
            } catch (InterruptedException | IOException | RuntimeException e) {
                if (!thread.isClosed()) {
                    LOG.warn("Cannot help to compact the table now", e);
                }
            }
        }
    }

    /** Runs a task and reports its outcome. An empty outcome hands the task back to the committer. */
    private void run(RewriteTask task) throws IOException, InterruptedException {
        boolean reported = false;
        try {
            RewriteTask.Outcome outcome = task.run(space);
            reported = !thread.isClosed() && queues.outcomes().offer(outcome);
            if (reported) {
                rewritten.inc();
            } else {
                outcome.discard(task.plan().location().io());
            }
        } finally {
            if (!reported) {
                Thread.interrupted();
                queues.outcomes().offer(new RewriteTask.Outcome(task.id(), List.of()));
            }
        }
    }
}
