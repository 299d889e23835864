package io.flinklake.commit;

import io.flinklake.schema.WriteProperties;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.TableProperties;

/** The patience of one commit. It has more than Iceberg's default, as giving up throws a whole job's work away. */
public final class CommitRetries {
    private static final int RETRIES = 100;
    private static final int LEAST_WAIT_MS = 20;
    private static final int MOST_WAIT_MS = 2000;

    private final Map<String, String> properties;
    private final long start = System.nanoTime();
    private int retries;
    private int statusChecks;

    public CommitRetries(Map<String, String> properties) {
        this.properties = properties;
    }

    /** Waits before another attempt after a lost race; false if none is left. */
    public boolean awaitRetry() throws InterruptedException {
        long spent = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        long allowed =
                number(TableProperties.COMMIT_TOTAL_RETRY_TIME_MS, TableProperties.COMMIT_TOTAL_RETRY_TIME_MS_DEFAULT);
        if (retries >= number(TableProperties.COMMIT_NUM_RETRIES, RETRIES) || spent > allowed) {
            return false;
        }
        pause(retries++);
        return true;
    }

    /** Waits before another look at a commit whose outcome is unknown; false if none is left. */
    public boolean awaitStatusCheck() throws InterruptedException {
        int allowed =
                number(TableProperties.COMMIT_NUM_STATUS_CHECKS, TableProperties.COMMIT_NUM_STATUS_CHECKS_DEFAULT);
        if (statusChecks >= allowed) {
            return false;
        }
        pause(statusChecks++);
        return true;
    }

    /** The wait is random, so that writers which collided do not collide again. */
    private void pause(int earlierPauses) throws InterruptedException {
        long least = number(TableProperties.COMMIT_MIN_RETRY_WAIT_MS, LEAST_WAIT_MS);
        long most = Math.max(least, number(TableProperties.COMMIT_MAX_RETRY_WAIT_MS, MOST_WAIT_MS));
        long ceiling = Math.min(most, Math.max(1, least) << Math.min(earlierPauses + 1, 30));
        Thread.sleep(ThreadLocalRandom.current().nextLong(least, ceiling + 1));
    }

    private int number(String name, int otherwise) {
        return WriteProperties.value(properties, name).map(Integer::parseInt).orElse(otherwise);
    }
}
