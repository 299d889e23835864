package io.flinklake.source.stream;

import java.util.concurrent.TimeUnit;

/**
 * Holds the watermark back when a stream returns from idleness. A downstream task ignores idle inputs, so one reader's
 * watermark could overtake another reader's ACTIVE status and the rows behind it, which would then be late.
 *
 * <p>Each reader confirms that it has emitted its status. The barrier of the next checkpoint follows that status through
 * the whole job, so the watermark moves again once that checkpoint completes. A job without checkpoints has no such
 * message, and waits a second after the last confirmation instead.
 */
final class WakeUp {
    private static final long NONE = Long.MAX_VALUE;
    private static final long WAIT_WITHOUT_CHECKPOINTS_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final boolean checkpointed;
    private long number;
    private boolean pending;
    private boolean confirmed;
    private long confirmedAt;
    private long checkpoint = NONE;

    WakeUp(boolean checkpointed) {
        this.checkpointed = checkpointed;
    }

    /** Counts the returns from idleness. A reader confirms one by reporting this number. */
    long number() {
        return number;
    }

    void begin() {
        number++;
        pending = true;
        confirmed = false;
        checkpoint = NONE;
    }

    void allReadersConfirmed() {
        if (!confirmed) {
            confirmed = true;
            confirmedAt = System.nanoTime();
        }
    }

    void checkpointTaken(long id) {
        if (confirmed) {
            checkpoint = Math.min(checkpoint, id);
        }
    }

    void checkpointCompleted(long id) {
        pending &= id < checkpoint;
    }

    boolean holdsWatermark() {
        return pending
                && (checkpointed || !confirmed || System.nanoTime() - confirmedAt < WAIT_WITHOUT_CHECKPOINTS_NANOS);
    }
}
