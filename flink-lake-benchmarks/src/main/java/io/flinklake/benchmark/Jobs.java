package io.flinklake.benchmark;

import java.time.Duration;
import org.apache.flink.core.execution.JobClient;

/** Ends jobs completely, so that one job's remaining work does not count towards the next job's time. */
public final class Jobs {
    private static final Duration GLANCE = Duration.ofMillis(200);
    private static final int MOST_GLANCES = 900;

    private Jobs() {}

    /** Cancels the job and waits for its end. Cancelling fails if the job has just finished, which is ignored. */
    public static void stop(JobClient job) {
        job.cancel()
                .handle((cancelled, failure) -> true)
                .thenCompose(any -> job.getJobExecutionResult())
                .handle((ended, failure) -> true)
                .join();
    }

    /** Waits until this process is nearly idle, as threads outlive a cancelled job, and collects the garbage. */
    public static void settle() throws InterruptedException {
        for (int glance = 0; glance < MOST_GLANCES; glance++) {
            Duration before = processorTime();
            Thread.sleep(GLANCE.toMillis());
            if (processorTime().minus(before).compareTo(GLANCE.dividedBy(4)) < 0) {
                System.gc();
                return;
            }
        }
        throw new IllegalStateException("Cannot measure: threads of an earlier job are still busy after %d s"
                .formatted(GLANCE.multipliedBy(MOST_GLANCES).toSeconds()));
    }

    private static Duration processorTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
    }
}
