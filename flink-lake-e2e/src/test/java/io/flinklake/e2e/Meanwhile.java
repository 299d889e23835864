package io.flinklake.e2e;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Starts work on a thread of its own. The common pool, with one thread on two cores, would take such work in turn. */
public final class Meanwhile {
    private Meanwhile() {}

    public static <T> CompletableFuture<T> call(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        new Thread(() -> {
                    try {
                        result.complete(work.call());
                    } catch (Throwable failure) {
                        result.completeExceptionally(failure);
                    }
                })
                .start();
        return result;
    }
}
