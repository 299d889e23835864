package io.flinklake.sink.stream;

import io.flinklake.maintenance.compact.RewriteTask;
import java.util.UUID;
import org.apache.flink.runtime.execution.Environment;

/** The queues through which a sink's committer gives compaction tasks to its writers, and gets their outcomes. */
record CompactionQueues(JobQueue<RewriteTask> tasks, JobQueue<RewriteTask.Outcome> outcomes) {
    /** Opens the queues of one sink. Its operators share the id. */
    static CompactionQueues of(Environment task, UUID sink) {
        return new CompactionQueues(
                new JobQueue<>(task, "lake-tasks-" + sink), new JobQueue<>(task, "lake-outcomes-" + sink));
    }
}
