package io.flinklake.e2e;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.ExceptionUtils;

/**
 * Fetches the rows of a bounded query, without the delay of up to 100 ms that Flink's polling of a running job adds.
 */
public final class QueryResults {
    private QueryResults() {}

    /**
     * Waits for the job to end, after which Flink returns the rows at once. A job with megabytes of rows cannot end
     * until they are fetched, so this falls back to polling after the timeout {@code patience}.
     */
    public static List<Row> fetch(TableResult result, Duration patience) {
        // A failure is left to the iterator, which reports it as users see it.
        result.getJobClient()
                .ifPresent(job -> job.getJobExecutionResult()
                        .handle((ended, failure) -> true)
                        .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
                        .join());
        List<Row> rows = new ArrayList<>();
        try (CloseableIterator<Row> iterator = result.collect()) {
            iterator.forEachRemaining(rows::add);
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
        return rows;
    }
}
