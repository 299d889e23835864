package io.flinklake.retention;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The state that an operator holds for one key, except for the pages of long lists, which are stored separately. */
final class Group {
    static final long NEVER = Long.MAX_VALUE;

    private static final int HEAP_BYTES = 400;

    /** The pages of one sorted list. The last page is stored inline, so a short list takes a single state access. */
    record Directory(Links earlier, Page last) {
        int size() {
            return earlier.entries() + last.entries.size();
        }

        Directory copy() {
            return new Directory(earlier.copy(), new Page(last.entries));
        }
    }

    final List<Directory> lists = new ArrayList<>(0);
    long pagesMade;

    /** The time of the key's one timer. */
    long timer = NEVER;

    /** The watermark at which the key closes and its state is dropped; {@code Long.MIN_VALUE} if no row has set it. */
    long closesAt = Long.MIN_VALUE;

    /** Under a state TTL, the processing time of the key's last change, and that of the timer which checks it. */
    long changedAt;

    long ttlTimer = NEVER;

    @Nullable
    RowData accumulator;

    static Group withLists(int count) {
        Group group = new Group();
        for (int i = 0; i < count; i++) {
            group.lists.add(new Directory(new Links(), new Page(List.of())));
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
            bytes += list.earlier.heapBytes();
        }
        return bytes;
    }
}
