package io.flinklake.exec;

import java.util.concurrent.atomic.AtomicLong;

/** One operator's part of the heap that all operators in this process may fill together. */
final class HeapShare implements AutoCloseable {
    /** An operator may always hold this much, so that it gets on whatever the others do. */
    private static final long LEAST_BYTES =
            Math.min(8 << 20, Runtime.getRuntime().maxMemory() / 128);

    /** Arrays are copied as they grow, so an operator briefly holds more than its share. */
    private static final long BYTES_FOR_ALL = Runtime.getRuntime().maxMemory() / 4;

    /** This keeps every array well within the length that Java allows. */
    private static final long MOST_BYTES = 1 << 30;

    private static final AtomicLong TAKEN = new AtomicLong();

    private long bytes;

    /** Notes how much the operator holds now. Returns false if it has to free that. */
    boolean allows(long held) {
        boolean grew = held > bytes;
        long taken = TAKEN.addAndGet(held - bytes);
        bytes = held;
        return held <= LEAST_BYTES || (held <= MOST_BYTES && (!grew || taken <= BYTES_FOR_ALL));
    }

    /** Notes that the operator holds nothing. It may be used again. */
    @Override
    public void close() {
        TAKEN.addAndGet(-bytes);
        bytes = 0;
    }
}
