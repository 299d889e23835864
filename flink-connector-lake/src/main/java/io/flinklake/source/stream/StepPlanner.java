package io.flinklake.source.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.index.IndexedScan;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.SnapshotHistory;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.step.SplitCursor;
import io.flinklake.source.step.Step;
import io.flinklake.source.step.TimeSlice;
import io.flinklake.source.step.TimeSlicer;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the splits of a stream's steps. It reads files, so only the enumerator's one worker thread calls it. */
final class StepPlanner {
    /** The reader of each share reads all changed files, so more shares would mostly add I/O. */
    private static final int MOST_SHARES = 8;

    private final StreamSpec spec;
    private final ScanCounts counts;
    private final StepSize size;
    private @Nullable ChangeFeed feed;
    /** The remainder of the snapshot range that is being cut into time slices. */
    private @Nullable TimeSlicer slicer;

    StepPlanner(StreamSpec spec, ScanCounts counts) {
        this.spec = spec;
        this.counts = counts;
        this.size = new StepSize(spec, counts);
    }

    SnapshotHistory refresh() {
        return feed().refresh();
    }

    /** Plans the first step, or what is left of a restored one. */
    StepSplits resume(Step step, SplitCursor after, int readers) {
        ChangeFeed.Planned planned = feed().plan(step.range());
        TimeSlice slice = step.slice();
        if (slice != null && !slice.isWhole()) {
            return splits(step.number(), slicer(planned, slice.from()).again(slice), after);
        }
        return after.equals(SplitCursor.START)
                ? start(step.number(), planned, readers)
                : whole(step.number(), planned, after, readers);
    }

    /**
     * Plans the step that follows the given one. Returns null if the given step ends its snapshot range and there is no
     * later commit.
     */
    @Nullable
    StepSplits after(Step step, int readers) {
        TimeSlice slice = step.slice();
        if (slice == null || slice.isLast()) {
            ChangeFeed.Planned planned = feed().next(step.range().to());
            return planned == null ? null : start(step.number() + 1, planned, readers);
        }
        TimeSlicer rest = slicer != null ? slicer : slicer(feed().plan(step.range()), slice.until());
        return splits(step.number() + 1, rest.next(slice.number() + 1, slice.until(), readers), SplitCursor.START);
    }

    private StepSplits start(long number, ChangeFeed.Planned planned, int readers) {
        return isWorthSlicing(planned)
                ? splits(number, slicer(planned, Long.MIN_VALUE).next(0, Long.MIN_VALUE, readers), SplitCursor.START)
                : whole(number, planned, SplitCursor.START, readers);
    }

    /**
     * Whether to read a snapshot range in time slices. A backfill that uses an index is not sliced, because the index
     * returns rows in its own order. Other ranges never use an index.
     */
    private boolean isWorthSlicing(ChangeFeed.Planned planned) {
        SnapshotRange.Kind kind = planned.range().kind();
        return spec.eventTime().waterline() != null
                && (kind == SnapshotRange.Kind.APPENDS
                        || (kind == SnapshotRange.Kind.SNAPSHOT
                                && spec.scan().indexes().names().isEmpty()))
                && planned.changes().stream()
                                .mapToLong(change -> change.file().rowCount())
                                .sum()
                        > TimeSlicer.ROWS_PER_SLICE;
    }

    private StepSplits whole(long number, ChangeFeed.Planned planned, SplitCursor after, int readers) {
        TimeSlice slice =
                spec.eventTime().waterline() == null ? null : TimeSlice.whole(fieldId(), feed().level(planned.range()));
        Step step = new Step(number, planned.range(), slice);
        return after.equals(SplitCursor.START) && size.isTooLargeToHold(planned, readers)
                ? new StepSplits(step, planned, Math.min(readers, MOST_SHARES))
                : new StepSplits(step, planned, after, files -> throughIndexes(files, planned.range(), readers));
    }

    private List<IndexedScan.Unit> throughIndexes(List<FileTask> files, SnapshotRange range, int readers) {
        ScanPlan plan = spec.scan();
        Filter filter = plan.withFilter(plan.implied()).filter();
        IndexedScan scan = new IndexedScan(
                feed().target(), plan.indexes(), spec.columnsRead(), filter, plan.mayUseCoveringIndex(), readers);
        if (filter.equals(plan.filter())) {
            return scan.plan(files, true, counts);
        }
        Set<String> wanted = feed().pathsIn(range, filter);
        List<FileTask> left =
                files.stream().filter(file -> wanted.contains(file.path())).toList();
        counts.add(ScanCounts.Kind.FILES_SKIPPED, files.size() - left.size());
        return (plan.indexes().names().isEmpty() ? scan.chosenAgain(left) : scan).plan(left, true, counts);
    }

    private TimeSlicer slicer(ChangeFeed.Planned planned, long from) {
        slicer = new TimeSlicer(
                planned, fieldId(), feed().level(planned.range()), from, file -> feed().rowGroups(file, counts));
        return slicer;
    }

    private StepSplits splits(long number, TimeSlicer.Cut cut, SplitCursor after) {
        ChangeFeed.Planned planned = requireNonNull(slicer).planned();
        if (cut.slice().isLast()) {
            slicer = null;
        }
        return new StepSplits(new Step(number, planned.range(), cut.slice()), planned.schemaId(), cut, after);
    }

    private int fieldId() {
        return requireNonNull(spec.eventTime().waterline()).waterline().fieldId();
    }

    private ChangeFeed feed() {
        if (feed == null) {
            feed = new ChangeFeed(spec.subscription());
        }
        return feed;
    }
}
