package io.flinklake.keycache;

import java.util.Arrays;

/** Collects entries on the heap, and sorts them by hash. */
final class EntryBuffer {
    private static final int MAX_ENTRIES = 1 << 18;
    private static final int RADIX_BITS = 11;

    private final int maxBytes;
    private byte[] data = new byte[1 << 12];

    /** For each entry, its hash in the high half and its offset in the low half. */
    private long[] order = new long[1 << 8];

    private long[] spare = {};
    private int used;
    private int count;

    EntryBuffer(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    /** Whether an entry would not fit. An empty buffer takes any entry. */
    boolean isFullFor(int payloadLength) {
        return count == MAX_ENTRIES || (count > 0 && used + EntryFormat.HEADER_BYTES + payloadLength > maxBytes);
    }

    void add(int hash, int file, int position, byte[] payload, int start, int length) {
        int end = used + EntryFormat.HEADER_BYTES + length;
        if (end > data.length) {
            data = Arrays.copyOf(data, Math.max(end, Math.min(maxBytes, 4 * data.length)));
        }
        if (count == order.length) {
            order = Arrays.copyOf(order, 4 * count);
        }
        EntryFormat.putHeader(data, used, hash, file, position, length);
        System.arraycopy(payload, start, data, end - length, length);
        order[count++] = ((long) hash << Integer.SIZE) | used;
        used = end;
    }

    int bytes() {
        return used;
    }

    /** Returns the entries in order, and empties the buffer. The cursor is valid until the next {@link #add}. */
    EntryCursor drain() {
        for (int shift = Integer.SIZE; shift < Long.SIZE; shift += RADIX_BITS) {
            sortByDigit(shift);
        }
        int size = count;
        count = 0;
        used = 0;
        EntryCursor cursor = new EntryCursor() {
            private int next;

            @Override
            boolean next() {
                if (next == size) {
                    return false;
                }
                start = (int) order[next++];
                return true;
            }
        };
        cursor.bytes = data;
        return cursor;
    }

    /** One pass of a radix sort. */
    private void sortByDigit(int shift) {
        int mask = (1 << RADIX_BITS) - 1;
        int[] starts = new int[mask + 2];
        long[] from = order;
        long[] to = spare.length == from.length ? spare : new long[from.length];
        for (int i = 0; i < count; i++) {
            starts[((int) (from[i] >>> shift) & mask) + 1]++;
        }
        for (int digit = 1; digit <= mask; digit++) {
            starts[digit] += starts[digit - 1];
        }
        for (int i = 0; i < count; i++) {
            to[starts[(int) (from[i] >>> shift) & mask]++] = from[i];
        }
        order = to;
        spare = from;
    }
}
