package io.flinklake.source.step;

import java.util.Comparator;

/**
 * The position of a split in the order in which a step assigns its splits: oldest rows first. The enumerator
 * checkpoints this cursor instead of the remaining splits, because a snapshot range can be planned again.
 */
public record SplitCursor(long sequenceNumber, String path, long offset) implements Comparable<SplitCursor> {
    public static final SplitCursor START = new SplitCursor(Long.MIN_VALUE, "", 0);
    public static final SplitCursor AFTER_FILES = new SplitCursor(Long.MAX_VALUE - 1, "", 0);
    public static final SplitCursor END = new SplitCursor(Long.MAX_VALUE, "", 0);

    private static final Comparator<SplitCursor> ORDER = Comparator.comparingLong(SplitCursor::sequenceNumber)
            .thenComparing(SplitCursor::path)
            .thenComparingLong(SplitCursor::offset);

    @Override
    public int compareTo(SplitCursor other) {
        return ORDER.compare(this, other);
    }
}
