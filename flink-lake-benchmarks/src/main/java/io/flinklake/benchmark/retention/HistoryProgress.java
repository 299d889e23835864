package io.flinklake.benchmark.retention;

import java.util.concurrent.CompletableFuture;

/** State shared with a job in this JVM: how many steps its source may emit, and what has reached its sink. */
final class HistoryProgress {
    /** Static, because the job runs copies of its source and sink. */
    private static volatile HistoryProgress current = new HistoryProgress();

    /** The source may emit up to {@code steps}, and then waits for {@code raised} to complete. */
    record Allowance(long steps, CompletableFuture<Void> raised) {}

    /** A watermark, the output before it, and the time from the sink's start until it arrived. */
    record Mark(long watermark, long nanos, Checksum output) {}

    private volatile Allowance allowance = new Allowance(0, new CompletableFuture<>());
    private volatile Mark mark = new Mark(0, 0, Checksum.EMPTY);

    private HistoryProgress() {}

    static HistoryProgress forNextJob() {
        current = new HistoryProgress();
        return current;
    }

    static HistoryProgress current() {
        return current;
    }

    Allowance allowance() {
        return allowance;
    }

    void allow(long steps) {
        Allowance earlier = allowance;
        allowance = new Allowance(steps, new CompletableFuture<>());
        earlier.raised().complete(null);
    }

    Mark mark() {
        return mark;
    }

    void reach(Mark reached) {
        mark = reached;
    }
}
