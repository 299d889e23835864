package io.flinklake.e2e;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.ExceptionUtils;

/** Fetches the rows of a query that ends, without the steps of 100 ms in which Flink polls a running job. */
public final class QueryResults {
    private QueryResults() {}

    /**
     * Waits for the job's end, after which Flink hands the rows over at once. A job with megabytes of rows cannot end
     * until they are fetched, so polling takes over after {@code patience}.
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
