package io.flinklake.retention;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** What an operator holds for one key, but for the pages that long lists keep apart. */
final class Group {
    static final long NEVER = Long.MAX_VALUE;

    private static final int HEAP_BYTES = 400;

    /** A page that is stored apart. Its entries sort no later than the bound, and those of later pages no earlier. */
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

    /** A sorted list. Its last page lies in the group, so a short list takes one look-up. */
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

    /** The watermark at which the key closes; the least value if it has had no row that tells. */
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

    /** An accumulator counts as a row. */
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
