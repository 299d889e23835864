package io.flinklake.hash;

import io.flinklake.vector.BytesVector;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One int for each entry of the dictionary that a column last had. It is 0 until it is set. */
public final class EntryCache {
    private @Nullable BytesVector dictionary;
    private int[] entries = {};

    /** The ints of a column's dictionary, by id; null if it has none. */
    public int @Nullable [] of(BytesVector column) {
        BytesVector current = column.dictionary();
        if (current == null) {
            return null;
        }
        if (!current.equals(dictionary)) {
            dictionary = current;
            entries = new int[current.size()];
        } else if (entries.length < current.size()) {
            entries = Arrays.copyOf(entries, 2 * current.size());
        }
        return entries;
    }

    void clear() {
        dictionary = null;
    }
}
