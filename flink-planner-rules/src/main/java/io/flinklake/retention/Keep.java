package io.flinklake.retention;

import java.io.Serializable;
import java.util.BitSet;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonSubTypes;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonTypeInfo;

/**
 * One reason to keep frozen rows. It judges a group's frozen rows together, in the group's order and with each
 * duplicate in a place of its own. A row that no reason keeps is dropped.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "keep")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Keep.Best.class, name = "best"),
    @JsonSubTypes.Type(value = Keep.Last.class, name = "last"),
    @JsonSubTypes.Type(value = Keep.Latest.class, name = "latest"),
    @JsonSubTypes.Type(value = Keep.Within.class, name = "within"),
    @JsonSubTypes.Type(value = Keep.All.class, name = "all")
})
public sealed interface Keep extends Serializable {
    /** Marks the places of the rows to keep, given the times of all frozen ones. */
    void mark(long[] times, long watermark, BitSet kept);

    /** It keeps all rows of a group that has no more than this many. */
    default long least() {
        return 0;
    }

    /** The watermark at which it lets go of a row although no further row freezes; the greatest for never. */
    default long expiry(long time) {
        return Long.MAX_VALUE;
    }

    /** For plans. It also identifies the rule in savepoints, so it never changes. */
    String describe();

    /** The first rows in the order. */
    record Best(long count) implements Keep {
        @Override
        public void mark(long[] times, long watermark, BitSet kept) {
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

    /** The last rows in the order, however old. */
    record Last(long count) implements Keep {
        @Override
        public void mark(long[] times, long watermark, BitSet kept) {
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

    /** The last row of a group in order of time, and those that tie with it. */
    record Latest() implements Keep {
        @Override
        public void mark(long[] times, long watermark, BitSet kept) {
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

    /** The rows that froze less than this long ago. */
    record Within(long millis) implements Keep {
        @Override
        public void mark(long[] times, long watermark, BitSet kept) {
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

    /** Every row, for the side of a join that the other can always reach. */
    record All() implements Keep {
        @Override
        public void mark(long[] times, long watermark, BitSet kept) {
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
