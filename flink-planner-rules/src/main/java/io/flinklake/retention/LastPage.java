package io.flinklake.retention;

import org.jspecify.annotations.Nullable;

/**
 * The last page of a sorted list, with the links to its earlier pages. It is stored inside its {@link Group}, so a short
 * list takes a single state access.
 */
final class LastPage extends Page {
    /** Null as long as the list has had no other page. */
    @Nullable
    Links earlier;

    LastPage(Page entries, @Nullable Links earlier) {
        super(entries);
        this.earlier = earlier;
    }

    LastPage() {}

    /** The number of entries in all pages of the list. */
    int listSize() {
        return size() + (earlier == null ? 0 : earlier.entries());
    }

    LastPage copy() {
        return new LastPage(this, earlier == null ? null : earlier.copy());
    }

    @Override
    long heapBytes() {
        return super.heapBytes() + (earlier == null ? 0 : earlier.heapBytes());
    }
}
