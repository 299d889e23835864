package io.flinklake.keycache;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Merges sorted entries, and renumbers their files on the way. */
final class RunMerger {
    /** The new number of a file whose entries are left out. */
    static final int DROPPED = -1;

    private final List<EntryCursor> cursors = new ArrayList<>();
    private final List<int[]> numbers = new ArrayList<>();

    /** Adds an input, with the new number for each of its file numbers. */
    void add(EntryCursor cursor, int[] newNumbers) {
        cursors.add(cursor);
        numbers.add(newNumbers);
    }

    /** Writes all inputs. It calls {@code check} for each entry, which can end the merge by throwing. */
    void writeTo(HashRunWriter output, Runnable check) throws IOException {
        // A binary heap of the inputs, each as its current hash in the high half and its index in the low half.
        long[] heap = new long[cursors.size()];
        for (int input = 0; input < heap.length; input++) {
            heap[input] = advance(input);
        }
        Arrays.sort(heap);
        while (heap[0] != Long.MAX_VALUE) {
            check.run();
            int input = (int) heap[0];
            EntryCursor cursor = cursors.get(input);
            int file = numbers.get(input)[EntryFormat.file(cursor.bytes, cursor.start)];
            if (file != DROPPED) {
                EntryFormat.putFile(cursor.bytes, cursor.start, file);
                output.add(cursor.bytes, cursor.start);
            }
            replaceTop(heap, advance(input));
        }
    }

    private long advance(int input) throws IOException {
        EntryCursor cursor = cursors.get(input);
        return cursor.next()
                ? ((long) EntryFormat.hash(cursor.bytes, cursor.start) << Integer.SIZE) | input
                : Long.MAX_VALUE;
    }

    private static void replaceTop(long[] heap, long value) {
        int at = 0;
        for (int child = 1; child < heap.length; child = 2 * at + 1) {
            if (child + 1 < heap.length) {
                // Adds 1 if the right child is smaller. A branch would be mispredicted half of the time.
                child += (int) ((heap[child + 1] - heap[child]) >>> (Long.SIZE - 1));
            }
            if (heap[child] >= value) {
                break;
            }
            heap[at] = heap[child];
            at = child;
        }
        heap[at] = value;
    }
}
