package io.flinklake.sink.stream;

import io.flinklake.maintenance.compact.Compactor;
import io.flinklake.maintenance.compact.FileGroups;
import io.flinklake.maintenance.compact.RewritePlan;
import io.flinklake.maintenance.compact.RewriteTask;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.stream.Collectors;
import org.apache.flink.api.common.time.Deadline;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Plans a streaming sink's compactions, spreads their groups over the sink's writers, and commits the results. It takes
 * a share of the groups itself, so a small compaction involves no writer. It runs on one thread.
 */
final class SinkCompaction {
    private static final Logger LOG = LoggerFactory.getLogger(SinkCompaction.class);
    private static final long POLL_MS = 20;

    /** How long to wait for writers that report nothing. Their groups are planned again in the next round. */
    private static final Duration PATIENCE = Duration.ofMinutes(15);

    private static final int MOST_ROUNDS_TO_SKIP = 1024;

    /** Leaves a file that failed to compact alone for a number of rounds, which doubles with each failure. */
    private record Backoff(long untilRound, int rounds) {}

    private final WritePlan plan;
    private final SortSpace space;
    private final Lock commitLock;
    private final CompactionQueues queues;
    private final Map<String, Backoff> failedFiles = new HashMap<>();
    private long round;

    SinkCompaction(WritePlan plan, SortSpace space, Lock commitLock, CompactionQueues queues) {
        this.plan = plan;
        this.space = space;
        this.commitLock = commitLock;
        this.queues = queues;
    }

    /**
     * What one round did.
     *
     * @param failedGroups the groups that could not be rewritten in this round
     * @param complete whether no file is left out because of a failure, now or earlier
     */
    record Round(long removedFiles, int failedGroups, boolean complete) {}

    Round run(Table table, int writers) throws IOException, InterruptedException {
        round++;
        RewritePlan rewrite = RewritePlan.of(
                plan.location(),
                table,
                plan.layout().properties(),
                (files, state, targetBytes) -> FileGroups.forStreamingSink(withoutFailed(files), targetBytes));
        try (Compactor compactor = new Compactor(rewrite, space, commitLock)) {
            spread(new ArrayDeque<>(RewriteTask.split(rewrite, writers + 1)), writers, compactor);
            compactor.failures().forEach(this::backOff);
            return new Round(
                    compactor.commit().removedFiles(), compactor.failures().size(), failedFiles.isEmpty());
        }
    }

    private void spread(Deque<RewriteTask> waiting, int writers, Compactor compactor)
            throws IOException, InterruptedException {
        Map<UUID, RewriteTask> posted = new HashMap<>();
        Deadline deadline = Deadline.fromNow(PATIENCE);
        while (!waiting.isEmpty() || (!posted.isEmpty() && deadline.hasTimeLeft())) {
            while (waiting.size() > 1
                    && posted.size() < 2 * writers
                    && queues.tasks().offer(waiting.element())) {
                posted.put(waiting.element().id(), waiting.remove());
            }
            RewriteTask.Outcome outcome =
                    posted.isEmpty() ? null : queues.outcomes().poll();
            if (outcome != null) {
                accept(outcome, posted.remove(outcome.task()), compactor);
            } else if (!waiting.isEmpty()) {
                runHere(waiting.remove(), compactor);
            } else {
                // Take back a task that no writer has started. One that was posted before a restart is dropped.
                RewriteTask unclaimed = queues.tasks().poll();
                if (unclaimed == null) {
                    Thread.sleep(POLL_MS);
                    continue;
                }
                runHere(posted.remove(unclaimed.id()), compactor);
            }
            deadline = Deadline.fromNow(PATIENCE);
        }
    }

    private void accept(RewriteTask.Outcome outcome, @Nullable RewriteTask task, Compactor compactor)
            throws IOException, InterruptedException {
        if (task == null) {
            outcome.discard(plan.location().io());
        } else if (outcome.groups().isEmpty()) {
            runHere(task, compactor);
        } else {
            compactor.accept(task, outcome);
        }
    }

    private static void runHere(@Nullable RewriteTask task, Compactor compactor)
            throws IOException, InterruptedException {
        for (RewritePlan.Group group :
                task == null ? List.<RewritePlan.Group>of() : task.plan().groups()) {
            compactor.rewrite(group);
        }
    }

    /** Leaves out the files of groups that failed recently, so that newer files of their partitions still compact. */
    private List<FileScanTask> withoutFailed(Collection<FileScanTask> files) {
        failedFiles
                .keySet()
                .retainAll(files.stream().map(file -> file.file().location()).collect(Collectors.toSet()));
        return files.stream()
                .filter(file -> {
                    Backoff backoff = failedFiles.get(file.file().location());
                    return backoff == null || backoff.untilRound() < round;
                })
                .toList();
    }

    private void backOff(Compactor.Failure failure) {
        List<String> paths = failure.group().paths();
        LOG.warn(
                "Cannot compact {} files of table {} now; the sink tries again later",
                paths.size(),
                plan.table(),
                failure.cause());
        for (String path : paths) {
            Backoff last = failedFiles.get(path);
            int rounds = last == null ? 1 : Math.min(2 * last.rounds(), MOST_ROUNDS_TO_SKIP);
            failedFiles.put(path, new Backoff(round + rounds, rounds));
        }
    }
}
