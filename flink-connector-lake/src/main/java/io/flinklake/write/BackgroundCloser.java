package io.flinklake.write;

import io.flinklake.io.threads.FileFutures;
import io.flinklake.io.threads.IcebergThreadPools;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.flink.util.IOUtils;

/**
 * Closes finished files on other threads, while the next ones are written. Closing waits for a sync to disk or for an
 * upload, which takes far longer than writing a small file.
 */
final class BackgroundCloser {
    private static final int THREADS = 8;

    private final ExecutorService threads = IcebergThreadPools.newFixedThreadPool("lake-file-closer", THREADS);
    private final Deque<Future<?>> closing = new ArrayDeque<>();

    /** Starts to close a file. It may wait for an earlier one, and throws if that could not be closed. */
    void close(Closeable file) throws IOException {
        closing.add(threads.submit(() -> {
            file.close();
            return null;
        }));
        if (closing.size() > 2 * THREADS) {
            awaitOldest();
        }
    }

    /** Returns once all files are closed. */
    void await() throws IOException {
        while (!closing.isEmpty()) {
            awaitOldest();
        }
    }

    /** Waits for the remaining files, whether or not they can be closed, and ends the threads. */
    void shutDown() {
        threads.shutdown();
        while (!closing.isEmpty() && !Thread.currentThread().isInterrupted()) {
            IOUtils.closeQuietly(this::awaitOldest);
        }
    }

    private void awaitOldest() throws IOException {
        FileFutures.await(closing.remove());
    }
}
