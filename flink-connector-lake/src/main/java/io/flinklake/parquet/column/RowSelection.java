package io.flinklake.parquet.column;

import java.util.Arrays;
import java.util.function.LongBinaryOperator;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/** An immutable bit set of the rows of one row group that are still wanted. */
public final class RowSelection {
    /** The number of row positions that a RoaringBitmap can address, as it holds unsigned 32-bit values. */
    public static final long MAX_POSITIONS = 1L << Integer.SIZE;

    private final long[] words;
    private final int size;
    private final int count;

    private RowSelection(long[] words, int size) {
        this.words = words;
        this.size = size;
        int bits = 0;
        for (long word : words) {
            bits += Long.bitCount(word);
        }
        this.count = bits;
    }

    public static RowSelection none(int size) {
        return new Builder(size).build();
    }

    public static RowSelection from(int first, int size) {
        Builder rows = new Builder(size);
        rows.addRange(first, size);
        return rows.build();
    }

    /** The part of a file's positions that falls in the row group starting at {@code firstRow}. */
    public static RowSelection of(RoaringBitmap positions, long firstRow, int size) {
        Builder rows = new Builder(size);
        if (firstRow < MAX_POSITIONS) {
            PeekableIntIterator iterator = positions.getIntIterator();
            iterator.advanceIfNeeded((int) firstRow);
            while (iterator.hasNext()) {
                long row = Integer.toUnsignedLong(iterator.next()) - firstRow;
                if (row >= size) {
                    break;
                }
                rows.add((int) row);
            }
        }
        return rows.build();
    }

    /** The number of rows in the row group, selected or not. */
    public int size() {
        return size;
    }

    public int count() {
        return count;
    }

    /** The number of selected rows from {@code from} (inclusive) to {@code to} (exclusive). */
    public int count(int from, int to) {
        int found = 0;
        for (int row = from; row < to; row++) {
            found += (int) (words[row >>> 6] >>> row) & 1;
        }
        return found;
    }

    public boolean isEmpty() {
        return count == 0;
    }

    public boolean isAll() {
        return count == size;
    }

    public RowSelection and(RowSelection other) {
        return isAll() ? other : other.isAll() ? this : combine(other, (a, b) -> a & b);
    }

    public RowSelection or(RowSelection other) {
        return isEmpty() ? other : other.isEmpty() ? this : combine(other, (a, b) -> a | b);
    }

    public RowSelection andNot(RowSelection other) {
        return other.isEmpty() ? this : combine(other, (a, b) -> a & ~b);
    }

    /** Whether any row from {@code from} (inclusive) to {@code to} (exclusive) is selected. */
    boolean intersects(int from, int to) {
        int last = (to - 1) >>> 6;
        long mask = -1L << from;
        for (int i = from >>> 6; i < last; i++, mask = -1L) {
            if ((words[i] & mask) != 0) {
                return true;
            }
        }
        return (words[last] & mask & (-1L >>> -to)) != 0;
    }

    /** Fills {@code rows} with the first {@code limit} selected rows from {@code from} on. That many must exist. */
    public void list(int from, int[] rows, int limit) {
        int listed = 0;
        long mask = -1L << from;
        for (int i = from >>> 6; listed < limit; i++, mask = -1L) {
            long word = words[i] & mask;
            int base = i << 6;
            if (word == -1L && limit - listed >= Long.SIZE) {
                for (int bit = 0; bit < Long.SIZE; bit++) {
                    rows[listed + bit] = base + bit;
                }
                listed += Long.SIZE;
            } else {
                for (; word != 0 && listed < limit; word &= word - 1) {
                    rows[listed++] = base + Long.numberOfTrailingZeros(word);
                }
            }
        }
    }

    private RowSelection combine(RowSelection other, LongBinaryOperator operator) {
        long[] combined = new long[words.length];
        for (int i = 0; i < words.length; i++) {
            combined[i] = operator.applyAsLong(words[i], other.words[i]);
        }
        return new RowSelection(combined, size);
    }

    public static final class Builder {
        private final long[] words;
        private final int size;

        public Builder(int size) {
            this.words = new long[(size + 63) >>> 6];
            this.size = size;
        }

        public void add(int row) {
            words[row >>> 6] |= 1L << row;
        }

        /** Adds {@code rows[from + i]} where {@code matches[i]}, without a branch that depends on the data. */
        public void addMatches(int[] rows, int from, int to, boolean[] matches) {
            int index = rows[from] >>> 6;
            long word = 0;
            for (int i = from; i < to; i++) {
                int row = rows[i];
                if (row >>> 6 != index) {
                    words[index] |= word;
                    index = row >>> 6;
                    word = 0;
                }
                word |= (matches[i - from] ? 1L : 0L) << row;
            }
            words[index] |= word;
        }

        public void addRange(int from, int to) {
            if (from < to) {
                int first = from >>> 6;
                int last = (to - 1) >>> 6;
                if (first == last) {
                    words[first] |= (-1L << from) & (-1L >>> -to);
                } else {
                    words[first] |= -1L << from;
                    Arrays.fill(words, first + 1, last, -1L);
                    words[last] |= -1L >>> -to;
                }
            }
        }

        public RowSelection build() {
            return new RowSelection(words, size);
        }
    }
}
