package io.flinklake.io.threads;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.flink.util.ExceptionUtils;

/** Waits for file operations that run on other threads. */
public final class FileFutures {
    private FileFutures() {}

    /** Returns an operation's result, or throws what it threw. */
    public static <T> T await(Future<T> operation) throws IOException {
        try {
            return operation.get();
        } catch (ExecutionException e) {
            ExceptionUtils.tryRethrowIOException(e.getCause());
            throw new IOException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for a file");
        }
    }
}
