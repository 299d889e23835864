package io.flinklake.sink.stream;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A thread beside one of a sink's tasks. An error of the JVM that escaped it would make Flink end the whole process. So
 * the error is kept, and thrown on the task's thread, where it fails only the job.
 */
final class BackgroundThread implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundThread.class);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    private final String name;
    private final ExecutorService thread;
    private volatile @Nullable Error fatal;

    BackgroundThread(String name) {
        this.name = name;
        this.thread = Executors.newSingleThreadExecutor(new ExecutorThreadFactory(name));
    }

    void execute(Runnable work) {
        thread.execute(() -> {
            try {
                work.run();
            } catch (Error e) {
                fatal = e;
            }
        });
    }

    /** Throws the error that ended earlier work, if there was one. */
    void checkAlive() {
        Error error = fatal;
        if (error != null) {
            throw error;
        }
    }

    boolean isClosed() {
        return thread.isShutdown();
    }

    @Override
    public void close() throws InterruptedException {
        thread.shutdownNow();
        if (!thread.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
            LOG.warn("The thread {} has not ended yet", name);
        }
    }
}
