package io.flinklake.hash;

/**
 * The slots of a hash table with open addressing. A slot holds the upper half of a hash and a code plus one, or 0 if
 * it is empty. The owner keeps the values, and compares them.
 */
final class Slots {
    private static final int LEAST_BITS = 8;

    private static final int CACHED_SLOTS = 1 << 17;

    /** Only keeps the compiler from dropping the loads of {@link #prefetch}. */
    @SuppressWarnings("UnusedVariable")
    private long loaded;

    private long[] slots;
    private int shift;
    private int used;

    Slots(int expected) {
        int bits = Math.max(LEAST_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(expected) + 1);
        slots = new long[1 << bits];
        shift = Long.SIZE - bits;
    }

    /** The position at which the search for a hash starts. */
    int first(long hash) {
        return (int) (hash >>> shift);
    }

    int next(int at) {
        return (at + 1) & (slots.length - 1);
    }

    long at(int at) {
        return slots[at];
    }

    static boolean mayHold(long slot, long hash) {
        return (slot ^ hash) >>> Integer.SIZE == 0;
    }

    static int code(long slot) {
        return (int) slot - 1;
    }

    /** Fills the empty slot at which a search has ended. */
    void put(int at, long hash, int code) {
        slots[at] = (hash & 0xffff_ffff_0000_0000L) | (code + 1);
        if (2 * ++used > slots.length) {
            grow();
        }
    }

    /** The position of the first empty slot for a hash. */
    int free(long hash) {
        int at = first(hash);
        while (slots[at] != 0) {
            at = next(at);
        }
        return at;
    }

    /**
     * Loads the first slot of each key into the processor's cache, if the table is too large to be there. These loads
     * overlap, whereas a search has to wait for each.
     */
    void prefetch(long[] keys, int count) {
        long all = 0;
        for (int i = 0; slots.length > CACHED_SLOTS && i < count; i++) {
            all += slots[first(Hashes.of(keys[i]))];
        }
        loaded = all;
    }

    long heapSize() {
        return (long) Long.BYTES * slots.length;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        shift--;
        for (long slot : old) {
            if (slot != 0) {
                slots[free(slot)] = slot;
            }
        }
    }
}
