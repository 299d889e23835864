package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.BitSet;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonSubTypes;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonTypeInfo;

/**
 * A rule for which frozen rows to keep. It sees all frozen rows of a group in the group's sort order, with duplicates
 * as separate rows. A row that no rule keeps is dropped.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "keep")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Keep.Best.class, name = "best"),
    @JsonSubTypes.Type(value = Keep.Ranks.class, name = "ranks"),
    @JsonSubTypes.Type(value = Keep.Last.class, name = "last"),
    @JsonSubTypes.Type(value = Keep.Latest.class, name = "latest"),
    @JsonSubTypes.Type(value = Keep.Within.class, name = "within"),
    @JsonSubTypes.Type(value = Keep.All.class, name = "all")
})
public sealed interface Keep extends Serializable {
    /** Tells whether the frozen row with an index sorts like the one before it. */
    interface Ties {
        boolean at(int index) throws IOException;
    }

    /** Sets the bits of the rows to keep. {@code times} holds the times of all frozen rows, in sort order. */
    void mark(long[] times, Ties ties, long watermark, BitSet kept) throws IOException;

    /** Returns the group size up to which this rule keeps every row, so that a smaller group needs no sweep. */
    default long least() {
        return 0;
    }

    /**
     * Returns the watermark at which this rule releases a row with this time even if no further row freezes, or
     * {@code Long.MAX_VALUE} for never.
     */
    default long expiry(long time) {
        return Long.MAX_VALUE;
    }

    /** Describes the rule for EXPLAIN. The text also identifies the rule in savepoints, so it must never change. */
    String describe();

    /** Keeps the first {@code count} rows in sort order. */
    record Best(long count) implements Keep {
        @Override
        public void mark(long[] times, Ties ties, long watermark, BitSet kept) {
            kept.set(0, (int) Math.min(count, times.length));
        }

        @Override
        public long least() {
            return count;
        }

        @Override
        public String describe() {
            return "best " + count;
        }
    }

    /** Keeps the rows up to the rank {@code last}, with all their ties. */
    record Ranks(long last, boolean dense) implements Keep {
        @Override
        public void mark(long[] times, Ties ties, long watermark, BitSet kept) throws IOException {
            long rank = 0;
            for (int i = 0; i < times.length; i++) {
                rank = i > 0 && ties.at(i) ? rank : dense ? rank + 1 : i + 1;
                if (rank > last) {
                    return;
                }
                kept.set(i);
            }
        }

        @Override
        public long least() {
            return last;
        }

        @Override
        public String describe() {
            return (dense ? "dense ranks to " : "ranks to ") + last;
        }
    }

    /** Keeps the last {@code count} rows in sort order, however old they are. */
    record Last(long count) implements Keep {
        @Override
        public void mark(long[] times, Ties ties, long watermark, BitSet kept) {
            kept.set((int) Math.max(0, times.length - count), times.length);
        }

        @Override
        public long least() {
            return count;
        }

        @Override
        public String describe() {
            return "last " + count;
        }
    }

    /** Keeps the row with the latest time, and all rows that tie with it. */
    record Latest() implements Keep {
        @Override
        public void mark(long[] times, Ties ties, long watermark, BitSet kept) {
            for (int i = times.length - 1; i >= 0 && times[i] == times[times.length - 1]; i--) {
                kept.set(i);
            }
        }

        @Override
        public long least() {
            return 1;
        }

        @Override
        public String describe() {
            return "latest";
        }
    }

    /** Keeps the rows that froze less than {@code millis} ago, in event time. */
    record Within(long millis) implements Keep {
        @Override
        public void mark(long[] times, Ties ties, long watermark, BitSet kept) {
            for (int i = 0; i < times.length; i++) {
                if (expiry(times[i]) > watermark) {
                    kept.set(i);
                }
            }
        }

        @Override
        public long expiry(long time) {
            return time + millis;
        }

        @Override
        public String describe() {
            return "within " + millis + " ms";
        }
    }

    /** Keeps every row, as for a side of a join that the other side can always match. */
    record All() implements Keep {
        @Override
        public void mark(long[] times, Ties ties, long watermark, BitSet kept) {
            kept.set(0, times.length);
        }

        @Override
        public long least() {
            return Long.MAX_VALUE;
        }

        @Override
        public String describe() {
            return "all";
        }
    }
}
