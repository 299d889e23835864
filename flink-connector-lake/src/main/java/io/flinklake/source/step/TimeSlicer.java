package io.flinklake.source.step;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.predicate.Bounds;
import io.flinklake.read.LakeSplit;
import io.flinklake.scan.StoredTimeColumn;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a snapshot range that only adds rows into {@link TimeSlice}s, so that the waterline rises while the range is
 * read. A split's earliest time depends only on its file, so a restored job finds the same splits in a slice at any
 * parallelism.
 */
public final class TimeSlicer {
    /**
     * The minimum size of a slice. All readers wait for each other after each slice, which is not worth it for fewer
     * rows.
     */
    public static final long ROWS_PER_SLICE = 65_536;

    /** Some row groups of a file, or all of it. */
    public record Unit(FileChange change, List<ByteRange> ranges, long least, long rows) {
        long bytes() {
            return ranges.stream()
                    .mapToLong(range -> new LakeSplit(0, change.file(), range, 0).length())
                    .sum();
        }
    }

    /**
     * One slice with its splits.
     *
     * @param laterBytes the bytes of the slices after this one
     * @param spanBytes the bytes of the whole snapshot range
     */
    public record Cut(TimeSlice slice, List<Unit> units, long laterBytes, long spanBytes) {}

    private final ChangeFeed.Planned planned;
    private final int fieldId;
    private final long finalLevel;
    private final Function<FileTask, List<StoredTimeColumn.RowGroup>> footers;
    private final Queue<Unit> queue = new PriorityQueue<>(Comparator.comparingLong(Unit::least));
    private long spanBytes;
    private long queuedBytes;

    /**
     * Queues the files of a snapshot range by their earliest time.
     *
     * @param finalLevel the waterline's level at the end of the range
     * @param from the time to start at. The slices before it have already been emitted
     */
    public TimeSlicer(
            ChangeFeed.Planned planned,
            int fieldId,
            long finalLevel,
            long from,
            Function<FileTask, List<StoredTimeColumn.RowGroup>> footers) {
        this.planned = planned;
        this.fieldId = fieldId;
        this.finalLevel = finalLevel;
        this.footers = footers;
        for (FileChange change : planned.changes()) {
            FileTask file = change.file();
            Bounds times = planned.times().getOrDefault(file.path(), Bounds.UNKNOWN);
            spanBytes += file.length();
            if (times.upper() == null || times.upper().asLong() >= from) {
                add(new Unit(change, file.splits(), least(times), file.rowCount()));
            }
        }
        takeBefore(from);
    }

    public ChangeFeed.Planned planned() {
        return planned;
    }

    /** The slice that starts where the last one ended. */
    public Cut next(long number, long from, int readers) {
        List<Unit> units = new ArrayList<>();
        long rows = 0;
        while (from < finalLevel && !queue.isEmpty()) {
            if (units.size() >= readers
                    && rows >= ROWS_PER_SLICE
                    && queue.element().least() > units.get(units.size() - 1).least()) {
                long until = queue.element().least();
                return cut(new TimeSlice(fieldId, number, from, until, Math.min(until, finalLevel)), units);
            }
            Unit unit = take();
            if (unit != null) {
                units.add(unit);
                rows += unit.rows();
            }
        }
        // Further slices could not raise the level, so the last one takes all that is left.
        units.addAll(takeBefore(Long.MAX_VALUE));
        return cut(new TimeSlice(fieldId, number, from, Long.MAX_VALUE, finalLevel), units);
    }

    /** Rebuilds a slice that was cut before a restore. It must start at the time at which this slicer starts. */
    public Cut again(TimeSlice slice) {
        return cut(slice, takeBefore(slice.until()));
    }

    private Cut cut(TimeSlice slice, List<Unit> units) {
        return new Cut(slice, units, queuedBytes, spanBytes);
    }

    private List<Unit> takeBefore(long until) {
        List<Unit> units = new ArrayList<>();
        while (!queue.isEmpty() && queue.element().least() < until) {
            // The last slice takes everything, so there is no need to read footers and split files by time.
            Unit unit = until == Long.MAX_VALUE ? remove() : take();
            if (unit != null) {
                units.add(unit);
            }
        }
        return units;
    }

    /**
     * Takes the earliest unit. If that is a file with several splits, it reads the footer, queues each split by its own
     * earliest time, and returns null. So footers are read only when needed.
     */
    private @Nullable Unit take() {
        Unit head = remove();
        if (head.ranges().size() == 1) {
            return head;
        }
        List<StoredTimeColumn.RowGroup> groups = footers.apply(head.change().file());
        for (ByteRange range : head.ranges()) {
            List<StoredTimeColumn.RowGroup> inside = groups.stream()
                    .filter(group -> range.contains(group.start()))
                    .toList();
            long least = inside.stream()
                    .mapToLong(group -> least(group.bounds()))
                    .min()
                    .orElse(Long.MIN_VALUE);
            add(new Unit(
                    head.change(),
                    List.of(range),
                    Math.max(head.least(), least),
                    inside.stream().mapToLong(StoredTimeColumn.RowGroup::rows).sum()));
        }
        return null;
    }

    private void add(Unit unit) {
        queue.add(unit);
        queuedBytes += unit.bytes();
    }

    private Unit remove() {
        Unit unit = queue.remove();
        queuedBytes -= unit.bytes();
        return unit;
    }

    private static long least(Bounds times) {
        SortableValue lower = times.lower();
        return lower == null ? Long.MIN_VALUE : lower.asLong();
    }
}
