package io.flinklake.retention.state;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Tells in fixed memory that a key has not changed since some moment. It may wrongly suspect a change, but never misses
 * one. Nothing is checkpointed, so all stamps from before a restore count as followed by a change.
 */
public final class ChangeStamps {
    private static final int SLOTS = 1 << 19;

    /** Slots hold stamps without their lowest bits, so that an int lasts for 2^41 stamps. */
    private static final int DROPPED_BITS = 10;

    /** Random, so that the stamps of another run or subtask lie outside the range of this one's. */
    private final long origin = ThreadLocalRandom.current().nextLong();

    private long issued = 1 << DROPPED_BITS;
    private int[] lastChanges = {};

    /** Returns a number that stands for this moment. */
    public long now() {
        if (lastChanges.length == 0) {
            lastChanges = new int[SLOTS];
        }
        return origin + issued++;
    }

    public void recordChange(Object key) {
        if (lastChanges.length > 0) {
            lastChanges[key.hashCode() & (SLOTS - 1)] = coarse(issued);
        }
    }

    public boolean isUnchangedSince(Object key, long stamp) {
        long moment = stamp - origin;
        return moment > 0
                && moment < issued
                && lastChanges.length > 0
                && lastChanges[key.hashCode() & (SLOTS - 1)] < coarse(moment);
    }

    private static int coarse(long moment) {
        return (int) Math.min(Integer.MAX_VALUE, moment >> DROPPED_BITS);
    }
}
