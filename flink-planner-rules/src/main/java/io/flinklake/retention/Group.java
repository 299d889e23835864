package io.flinklake.retention;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The state that an operator holds for one key, except for the pages of long lists, which are stored separately. */
final class Group {
    static final long NEVER = Long.MAX_VALUE;

    private static final int HEAP_BYTES = 400;

    /**
     * A reference to a separately stored page. The page's entries sort at or before {@code bound}, and those of later
     * pages at or after it.
     */
    static final class Link {
        final long page;
        final Entry bound;

        /** The number of entries in this page and those before it. */
        int end;

        Link(long page, Entry bound, int end) {
            this.page = page;
            this.bound = bound;
            this.end = end;
        }
    }

    /** The pages of one sorted list. The last page is stored inline, so a short list takes a single state access. */
    record Directory(List<Link> earlier, Page last) {
        int lastStart() {
            return earlier.isEmpty() ? 0 : earlier.get(earlier.size() - 1).end;
        }

        int size() {
            return lastStart() + last.entries.size();
        }

        Directory copy() {
            List<Link> links = new ArrayList<>(earlier.size());
            earlier.forEach(link -> links.add(new Link(link.page, link.bound, link.end)));
            return new Directory(links, new Page(last.entries));
        }
    }

    final List<Directory> lists = new ArrayList<>(0);
    long pagesMade;

    /** The time of the key's one timer. */
    long timer = NEVER;

    /** The watermark at which the key closes and its state is dropped; {@code Long.MIN_VALUE} if no row has set it. */
    long closesAt = Long.MIN_VALUE;

    @Nullable
    RowData accumulator;

    static Group withLists(int count) {
        Group group = new Group();
        for (int i = 0; i < count; i++) {
            group.lists.add(new Directory(new ArrayList<>(), new Page(List.of())));
        }
        return group;
    }

    /** Counts the key's retained rows. An accumulator counts as one row. */
    long rowCount() {
        long count = accumulator == null ? 0 : 1;
        for (Directory list : lists) {
            count += list.size();
        }
        return count;
    }

    long heapBytes() {
        long bytes = HEAP_BYTES;
        for (Directory list : lists) {
            bytes += list.last.heapBytes();
            bytes += list.earlier.isEmpty()
                    ? 0
                    : list.earlier.size() * list.earlier.get(0).bound.heapBytes();
        }
        return bytes;
    }
}
