package io.flinklake.retention;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Drops the frozen rows of a list that no {@link Keep} rule keeps, and computes when the next sweep is due. */
final class Sweep {
    /** A long list that is not sorted by time is swept only once 1/SHARE of its unfrozen rows have frozen. */
    private static final int SHARE = 16;

    private static final int SAMPLE_SIZE = 1024;

    private final RowList list;
    private final Comparator<RowData> columns;
    private final long least;

    /** How long each frozen row is kept, whatever other rows there are; negative if that depends on them. */
    private final long lifetime;

    Sweep(RowList list, RowType type) {
        this.columns = list.columns(type);
        this.list = list;
        this.least = list.keeps().stream().mapToLong(Keep::least).max().orElse(0);
        this.lifetime = list.keeps().stream().allMatch(Keep.Within.class::isInstance)
                ? list.keeps().stream().mapToLong(keep -> keep.expiry(0)).reduce(0, Math::max)
                : -1;
    }

    /** Whether a row is dropped at the time that {@link #after} returns for it. */
    boolean releasesEveryRow() {
        return lifetime >= 0;
    }

    /** Returns the new time of the key's timer after a row has been added. */
    long after(Entry added, Rows rows, long timer) {
        boolean cheap = list.inTimeOrder() || rows.size() <= Rows.PAGE_SIZE;
        return rows.size() > least && (cheap || timer == Group.NEVER)
                ? Math.min(timer, added.time() + Math.max(0, lifetime))
                : timer;
    }

    /** Sweeps the list, and returns the watermark at which the next sweep is due. */
    long run(Rows rows, long watermark) throws IOException {
        if (rows.size() <= least) {
            return Group.NEVER;
        }
        int seen = list.inTimeOrder()
                ? Math.min(rows.size(), rows.seek(entry -> entry.time() > watermark) + 1)
                : rows.size();
        int[] places = new int[seen];
        long[] times = new long[seen];
        int frozen = 0;
        int unfrozen = seen;
        for (int i = 0; i < seen; i++) {
            long time = rows.get(i).time();
            int slot = time <= watermark ? frozen++ : --unfrozen;
            places[slot] = i;
            times[slot] = time;
        }

        BitSet kept = new BitSet();
        long[] frozenTimes = Arrays.copyOf(times, frozen);
        for (Keep keep : list.keeps()) {
            keep.mark(
                    frozenTimes,
                    i -> columns.compare(
                                    rows.get(places[i - 1]).row(),
                                    rows.get(places[i]).row())
                            == 0,
                    watermark,
                    kept);
        }
        BitSet dropped = new BitSet();
        long next = Group.NEVER;
        for (int i = 0; i < frozen; i++) {
            if (kept.get(i)) {
                next = Math.min(next, expiry(times[i], watermark));
            } else {
                dropped.set(places[i]);
            }
        }
        rows.removeAll(dropped);

        if (frozen < seen) {
            long[] sample = sortedSample(times, frozen, seen);
            next = Math.min(next, sample[rows.size() <= Rows.PAGE_SIZE ? 0 : sample.length / SHARE]);
        }
        return rows.size() > least ? next : Group.NEVER;
    }

    private static long[] sortedSample(long[] times, int from, int to) {
        int step = 1 + (to - from) / SAMPLE_SIZE;
        long[] sample = new long[(to - from + step - 1) / step];
        Arrays.setAll(sample, i -> times[from + i * step]);
        Arrays.sort(sample);
        return sample;
    }

    private long expiry(long time, long watermark) {
        long first = Group.NEVER;
        for (Keep keep : list.keeps()) {
            long expiry = keep.expiry(time);
            first = expiry > watermark ? Math.min(first, expiry) : first;
        }
        return first;
    }
}
