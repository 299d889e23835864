package io.flinklake.write.rowlevel;

import io.flinklake.vector.Batch;
import java.util.Arrays;

/** Finds where the key changes in a sequence of batches, in which the rows of one key are neighbours. */
public final class KeyRuns {
    private final KeyEncoder key = new KeyEncoder();
    private byte[] previous = {};
    private int previousLength = -1;

    /** Returns the rows of the next batch of keys whose key differs from that of the row before. */
    public int[] starts(Batch keys) {
        int[] starts = new int[keys.size()];
        int count = 0;
        for (int row = 0; row < keys.size(); row++) {
            key.set(keys, row);
            if (key.length != previousLength || !key.is(previous, 0, previousLength)) {
                starts[count++] = row;
                previous = key.length > previous.length ? new byte[2 * key.length] : previous;
                previousLength = key.length;
                System.arraycopy(key.bytes, key.start, previous, 0, key.length);
            }
        }
        return Arrays.copyOf(starts, count);
    }
}
