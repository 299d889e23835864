package io.flinklake.io;

import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs how far a long loop has come, every ten seconds. A short loop logs nothing. Any thread may use it. */
public final class ProgressLog {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressLog.class);
    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final String what;
    private final long total;
    private long done;
    private long loggedAt = System.nanoTime();

    /** Creates a log whose lines read like "Deleting files of t: 5 of 9". */
    public ProgressLog(String what, long total) {
        this.what = what;
        this.total = total;
    }

    public synchronized void advance() {
        done++;
        if (System.nanoTime() - loggedAt >= INTERVAL_NANOS) {
            loggedAt = System.nanoTime();
            LOG.info("{}: {} of {}", what, done, total);
        }
    }
}
