package io.flinklake.e2e;

import java.time.Duration;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;

/** Repeats an assertion until it holds. Any other exception ends the wait. */
public final class Eventually {
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("lake.test.patience", 90));

    private Eventually() {}

    public static void holds(ThrowingRunnable<Exception> assertion) {
        Deadline deadline = Deadline.fromNow(PATIENCE);
        try {
            while (true) {
                try {
                    assertion.run();
                    return;
                } catch (AssertionError e) {
                    if (deadline.isOverdue()) {
                        throw e;
                    }
                }
                Thread.sleep(50);
            }
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
    }
}
