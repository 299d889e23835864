package io.flinklake.commit;

import dev.failsafe.RetryPolicy;
import dev.failsafe.RetryPolicyBuilder;
import io.flinklake.schema.WriteProperties;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.apache.iceberg.TableProperties;

/**
 * Retry limits and backoff for one commit, from the table's {@code commit.*} properties. It retries more than Iceberg
 * does by default, because a failed commit discards a whole job's work.
 */
record CommitRetries(Map<String, String> properties) {
    private static final int RETRIES = 100;
    private static final int MIN_WAIT_MS = 20;
    private static final int MAX_WAIT_MS = 2000;

    /** The retry policy for an attempt that lost the race against a concurrent writer. */
    RetryPolicyBuilder<Object> afterConflict() {
        int timeout =
                number(TableProperties.COMMIT_TOTAL_RETRY_TIME_MS, TableProperties.COMMIT_TOTAL_RETRY_TIME_MS_DEFAULT);
        // Failsafe refuses a timeout that is not longer than the first wait.
        return backoff()
                .withMaxRetries(number(TableProperties.COMMIT_NUM_RETRIES, RETRIES))
                .withMaxDuration(Duration.ofMillis(Math.max(timeout, minWaitMillis() + 1)));
    }

    /** The retry policy for an attempt whose outcome is unknown. */
    RetryPolicyBuilder<Object> afterUnknownOutcome() {
        return backoff()
                .withMaxRetries(number(
                        TableProperties.COMMIT_NUM_STATUS_CHECKS, TableProperties.COMMIT_NUM_STATUS_CHECKS_DEFAULT));
    }

    /** The jitter keeps writers that collided from colliding again. */
    private RetryPolicyBuilder<Object> backoff() {
        long max = Math.max(minWaitMillis() + 1, number(TableProperties.COMMIT_MAX_RETRY_WAIT_MS, MAX_WAIT_MS));
        return RetryPolicy.builder()
                .withBackoff(minWaitMillis(), max, ChronoUnit.MILLIS)
                .withJitter(0.5);
    }

    private long minWaitMillis() {
        return Math.max(1, number(TableProperties.COMMIT_MIN_RETRY_WAIT_MS, MIN_WAIT_MS));
    }

    private int number(String name, int otherwise) {
        return WriteProperties.value(properties, name).map(Integer::parseInt).orElse(otherwise);
    }
}
