package io.flinklake.parquet.column;

import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.SchemaNode;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The repetition and definition levels of a leaf's entries in a batch. The NULLs and list offsets of the leaf's
 * ancestors are derived from them.
 */
final class EntryLevels {
    private int[] repetitions = {};
    private int[] definitions = {};
    private int count;

    void clear() {
        count = 0;
    }

    void append(int[] moreRepetitions, int[] moreDefinitions, int from, int to) {
        int needed = Math.addExact(count, to - from);
        if (needed > repetitions.length) {
            repetitions = Arrays.copyOf(repetitions, Math.max(needed, 2 * repetitions.length));
            definitions = Arrays.copyOf(definitions, repetitions.length);
        }
        System.arraycopy(moreRepetitions, from, repetitions, count, to - from);
        System.arraycopy(moreDefinitions, from, definitions, count, to - from);
        count = needed;
    }

    /** Which of the {@code slots} values of an ancestor at these levels are NULL; null if none is. */
    boolean @Nullable [] nulls(SchemaNode.Levels ancestor, int slots) {
        boolean[] nulls = null;
        int slot = 0;
        for (int i = 0; i < count; i++) {
            if (startsSlot(i, ancestor)) {
                if (definitions[i] < ancestor.definition()) {
                    nulls = nulls == null ? new boolean[slots] : nulls;
                    nulls[slot] = true;
                }
                slot++;
            }
        }
        checkCount(slot, slots);
        return nulls;
    }

    /** Where each of the {@code slots} lists starts among all their elements, and where the last ends. */
    int[] offsets(SchemaNode.Levels list, SchemaNode.Levels element, int slots) {
        int[] offsets = new int[slots + 1];
        int slot = 0;
        int elements = 0;
        for (int i = 0; i < count; i++) {
            if (startsSlot(i, list)) {
                offsets[slot++] = elements;
            }
            if (startsSlot(i, element)) {
                elements++;
            }
        }
        offsets[slots] = elements;
        return offsets;
    }

    static void checkCount(int actual, int expected) {
        FormatException.check(actual == expected, "the parts of a nested column differ in length");
    }

    private boolean startsSlot(int entry, SchemaNode.Levels levels) {
        return repetitions[entry] <= levels.repetition() && definitions[entry] >= levels.slot();
    }
}
