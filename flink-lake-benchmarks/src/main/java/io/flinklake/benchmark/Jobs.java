package io.flinklake.benchmark;

import io.flinklake.e2e.QueryResults;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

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

    /** Waits for a job to end, and returns whether it did. A job that exceeds the limit is stopped. */
    public static boolean await(JobClient job, Duration limit) throws InterruptedException, ExecutionException {
        try {
            job.getJobExecutionResult().get(limit.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException e) {
            stop(job);
            return false;
        }
    }

    /** Runs a query with a small answer. The result is empty if the query exceeds the limit. */
    public static Optional<Answer> query(TableEnvironment session, String sql, Duration limit)
            throws InterruptedException, ExecutionException {
        TableResult result = session.executeSql(sql);
        return await(result.getJobClient().orElseThrow(), limit)
                ? Optional.of(new Answer(QueryResults.fetch(result, limit)))
                : Optional.empty();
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
