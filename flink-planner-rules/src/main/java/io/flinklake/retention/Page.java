package io.flinklake.retention;

import java.util.ArrayList;
import java.util.List;

/** Neighbouring entries of a sorted list, stored as one value. */
final class Page {
    final List<Entry> entries;

    Page(List<Entry> entries) {
        this.entries = new ArrayList<>(entries);
    }

    /** Estimates the page's heap size from its middle entry. */
    long heapBytes() {
        return entries.isEmpty()
                ? 0
                : entries.size() * entries.get(entries.size() / 2).heapBytes();
    }
}
