package io.flinklake.source.stream;

import java.util.Comparator;

/**
 * The place of a split in the order in which a step hands them out: oldest rows first. It takes the place of a list of
 * the splits that are left, since a span can be planned again.
 */
public record Cursor(long sequenceNumber, String path, long offset) implements Comparable<Cursor> {
    static final Cursor START = new Cursor(Long.MIN_VALUE, "", 0);
    static final Cursor END = new Cursor(Long.MAX_VALUE, "", 0);

    private static final Comparator<Cursor> ORDER = Comparator.comparingLong(Cursor::sequenceNumber)
            .thenComparing(Cursor::path)
            .thenComparingLong(Cursor::offset);

    @Override
    public int compareTo(Cursor other) {
        return ORDER.compare(this, other);
    }
}
