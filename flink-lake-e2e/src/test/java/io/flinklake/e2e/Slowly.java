package io.flinklake.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.table.functions.ScalarFunction;

/** The function {@code slowly(x)}, which draws a backfill out so that it can be interrupted, and fails once on request. */
public final class Slowly extends ScalarFunction {
    private static final AtomicLong ROWS = new AtomicLong();
    private static final AtomicBoolean FAIL = new AtomicBoolean();
    private static volatile int rowsPerPause;

    /** Also lets the session's jobs restart. It pauses for 4 ms after every so many rows. */
    public static void registerIn(Sql session, int rows) {
        session.environment().createTemporaryFunction("slowly", Slowly.class);
        session.set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", "200")
                .set("restart-strategy.fixed-delay.delay", "100 ms");
        ROWS.set(0);
        FAIL.set(false);
        rowsPerPause = rows;
    }

    public static long rowsSeen() {
        return ROWS.get();
    }

    public static void awaitMoreRows(long more) {
        long target = ROWS.get() + more;
        Eventually.holds(() -> assertThat(ROWS.get()).isGreaterThan(target));
    }

    /** Returns when a row has failed. */
    public static void failOnce() {
        FAIL.set(true);
        Eventually.holds(() -> assertThat(FAIL).isFalse());
    }

    public static void hurry() {
        rowsPerPause = Integer.MAX_VALUE;
    }

    public Long eval(Long value) throws InterruptedException {
        if (FAIL.getAndSet(false)) {
            throw new IllegalStateException("a planned failure");
        }
        if (ROWS.incrementAndGet() % rowsPerPause == 0) {
            Thread.sleep(4);
        }
        return value;
    }
}
