package io.flinklake.retention;

import java.util.Arrays;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Neighbouring entries of a sorted list, stored as one value. */
sealed class Page permits LastPage {
    private static final Entry[] NONE = {};

    private Entry[] entries;
    private int size;

    /** The entries' {@link RowList#prefix prefixes}, so that a search need not visit them. Null until a search asks. */
    private long @Nullable [] prefixes;

    Page(Entry... entries) {
        this.entries = entries.length == 0 ? NONE : entries;
        this.size = entries.length;
    }

    Page(Page original) {
        this(Arrays.copyOf(original.entries, original.size));
        this.prefixes = original.prefixes == null ? null : Arrays.copyOf(original.prefixes, size);
    }

    final int size() {
        return size;
    }

    final Entry get(int index) {
        return entries[index];
    }

    /** Returns an array that begins with the prefix of each entry. The function must be the same in every call. */
    final long[] prefixes(ToLongFunction<Entry> prefix) {
        if (prefixes == null) {
            prefixes = new long[entries.length];
            for (int i = 0; i < size; i++) {
                prefixes[i] = prefix.applyAsLong(entries[i]);
            }
        }
        return prefixes;
    }

    /** Replaces an entry with one of the same prefix. */
    final void set(int index, Entry entry) {
        entries[index] = entry;
    }

    final void add(int index, Entry entry, long prefix) {
        if (size == entries.length) {
            int capacity = Math.max(size + 1, Math.min(2 * size + 2, Rows.PAGE_SIZE + 1));
            entries = Arrays.copyOf(entries, capacity);
            prefixes = prefixes == null ? null : Arrays.copyOf(prefixes, capacity);
        }
        move(index, index + 1);
        entries[index] = entry;
        if (prefixes != null) {
            prefixes[index] = prefix;
        }
    }

    /** Removes the entries from an index up to but excluding another. */
    final void remove(int from, int to) {
        int before = size;
        move(to, from);
        Arrays.fill(entries, size, before, null);
    }

    /** Moves the first entries to a new page. */
    final Page splitOff(int count) {
        Page front = new Page(this);
        front.remove(count, size);
        remove(0, count);
        return front;
    }

    /** Estimates the page's heap size from its middle entry. */
    long heapBytes() {
        return size == 0 ? 0 : size * entries[size / 2].heapBytes();
    }

    /** Moves all entries from an index on, so that they start at another. */
    private void move(int from, int to) {
        System.arraycopy(entries, from, entries, to, size - from);
        if (prefixes != null) {
            System.arraycopy(prefixes, from, prefixes, to, size - from);
        }
        size += to - from;
    }
}
