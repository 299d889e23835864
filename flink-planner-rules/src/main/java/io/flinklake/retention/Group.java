package io.flinklake.retention;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The state that an operator holds for one key, except for the pages of long lists, which are stored separately. */
final class Group {
    static final long NEVER = Long.MAX_VALUE;

    private static final int HEAP_BYTES = 400;
    private static final LastPage[] NO_LISTS = {};

    /** The key's sorted lists. One that has never had a row may be null. */
    final @Nullable LastPage[] lists;

    long pagesMade;

    /** The time of the key's next sweep. Its other timers are out of date. */
    long timer = NEVER;

    /** The watermark at which the key closes and its state is dropped; {@code Long.MIN_VALUE} if no row has set it. */
    long closesAt = Long.MIN_VALUE;

    /** Under a state TTL, the processing time of the key's last change, and that of the timer which checks it. */
    long changedAt;

    long ttlTimer = NEVER;

    @Nullable
    RowData accumulator;

    /** A cache of {@link RankOperator}, which is not stored. */
    RankOperator.@Nullable Top top;

    Group(int listCount) {
        lists = listCount == 0 ? NO_LISTS : new LastPage[listCount];
    }

    /** Counts the key's retained rows. An accumulator counts as one row. */
    long rowCount() {
        long count = accumulator == null ? 0 : 1;
        for (LastPage list : lists) {
            count += list == null ? 0 : list.listSize();
        }
        return count;
    }

    long heapBytes() {
        long bytes = HEAP_BYTES;
        for (LastPage list : lists) {
            bytes += list == null ? 0 : list.heapBytes();
        }
        return bytes;
    }
}
