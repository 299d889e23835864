package io.flinklake.source.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.index.IndexedScan;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.read.LakeSplit;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.step.SplitCursor;
import io.flinklake.source.step.Step;
import io.flinklake.source.step.TimeSlicer;
import io.flinklake.value.SortableValue;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The splits of one step that have not been assigned yet. An index segment replaces only consecutive files, so the
 * assigned splits always cover a prefix of the files, whichever indexes a restored job finds.
 */
final class StepSplits {
    /** Splits that share one cursor position, and the bytes of data files that they stand for. */
    private record Placed(SplitCursor cursor, List<? extends StreamSplit.Work> parts, long bytes) {}

    final Step step;
    final @Nullable SortableValue latestTime;

    private final int schemaId;
    private final Deque<Placed> left = new ArrayDeque<>();
    private final Deque<StreamSplit.Work> passed = new ArrayDeque<>();
    private final long totalBytes;
    /** The bytes that have not been assigned yet, including those of the range's later slices. */
    private long leftBytes;

    private SplitCursor cursor;

    /**
     * Lists the splits of an unsliced step that come after the cursor.
     *
     * @param indexes applies the scan's indexes to whole files, keeping their order
     */
    StepSplits(
            Step step,
            ChangeFeed.Planned planned,
            SplitCursor after,
            Function<List<FileTask>, List<IndexedScan.Unit>> indexes) {
        this.step = step;
        this.schemaId = planned.schemaId();

        this.latestTime = planned.latestTime();
        this.cursor = after;
        this.totalBytes = planned.changes().stream()
                .mapToLong(change -> change.file().length())
                .sum();
        Map<String, FileChange> untouched = new LinkedHashMap<>();
        for (FileChange change : planned.changes().stream()
                .sorted(Comparator.comparing(each -> place(each, 0)))
                .toList()) {
            if (step.range().kind() == SnapshotRange.Kind.SNAPSHOT
                    && place(change, 0).compareTo(after) > 0) {
                untouched.put(change.file().path(), change);
            } else {
                add(change, change.file());
            }
        }
        for (IndexedScan.Unit unit : untouched.isEmpty()
                ? List.<IndexedScan.Unit>of()
                : indexes.apply(
                        untouched.values().stream().map(FileChange::file).toList())) {
            if (unit instanceof IndexedScan.Plain plain) {
                add(requireNonNull(untouched.get(plain.file().path())), plain.file());
            } else if (unit instanceof IndexedScan.Covered covered) {
                FileChange last = requireNonNull(untouched.get(
                        covered.files().get(covered.files().size() - 1).path()));
                add(new Placed(
                        place(last, Long.MAX_VALUE),
                        covered.splits().stream()
                                .map(split -> part(last, LakeSplit.of(0, split)))
                                .toList(),
                        covered.files().stream().mapToLong(FileTask::length).sum()));
            }
        }
    }

    /** Lists the splits of one time slice that come after the cursor, in the same order as for an unsliced step. */
    StepSplits(Step step, int schemaId, TimeSlicer.Cut cut, SplitCursor after) {
        this.step = step;
        this.schemaId = schemaId;
        this.latestTime = null;
        this.cursor = after;
        this.totalBytes = cut.spanBytes();
        this.leftBytes = cut.laterBytes();
        cut.units().stream()
                .flatMap(unit -> unit.ranges().stream()
                        .map(range -> placed(unit.change(), unit.change().file(), range)))
                .sorted(Comparator.comparing(Placed::cursor))
                .forEachOrdered(this::add);
    }

    /** Lists the shares of a large step. They lie behind all files, so a restore after the first plans nothing again. */
    StepSplits(Step step, ChangeFeed.Planned planned, int shares) {
        this.step = step;
        this.schemaId = planned.schemaId();
        this.latestTime = planned.latestTime();
        this.cursor = SplitCursor.START;
        this.totalBytes = 1;
        add(new Placed(
                SplitCursor.AFTER_FILES,
                IntStream.range(0, shares)
                        .mapToObj(index -> new StreamSplit.Share(step.number(), step.range(), index, shares, 0))
                        .toList(),
                totalBytes));
    }

    int size() {
        return left.size() + passed.size();
    }

    SplitCursor cursor() {
        return size() == 0 ? SplitCursor.END : cursor;
    }

    /** The splits that the cursor has already passed, but that have not been assigned to a reader. */
    Collection<StreamSplit.Work> passed() {
        return passed;
    }

    double shareHandedOut() {
        return 1 - leftBytes / (double) Math.max(1, totalBytes);
    }

    /** Hands the next split out; null if there is none. */
    StreamSplit.@Nullable Work poll() {
        while (passed.isEmpty() && !left.isEmpty()) {
            Placed next = left.remove();
            cursor = next.cursor();
            leftBytes -= next.bytes();
            passed.addAll(next.parts());
        }
        return passed.poll();
    }

    private void add(FileChange change, FileTask file) {
        // Do not split a file whose deletes changed. Each split would compare the deletes again, usually for only a few
        // rows.
        boolean whole = change.kind() == FileChange.Kind.DELETES_CHANGED;
        for (ByteRange range : whole ? List.of(ByteRange.WHOLE_FILE) : file.splits()) {
            add(placed(change, file, range));
        }
    }

    private Placed placed(FileChange change, FileTask file, ByteRange range) {
        LakeSplit rows = new LakeSplit(0, file.withRowGroupStarts(List.of()), range, 0);
        return new Placed(place(change, range.start()), List.of(part(change, rows)), rows.length());
    }

    private void add(Placed placed) {
        if (placed.cursor().compareTo(cursor) > 0) {
            left.add(placed);
            leftBytes += placed.bytes();
        }
    }

    private StreamSplit.Part part(FileChange change, LakeSplit rows) {
        return new StreamSplit.Part(step.number(), schemaId, change.kind(), rows, change.earlierDeletes());
    }

    private static SplitCursor place(FileChange change, long offset) {
        return new SplitCursor(change.sequenceNumber(), change.file().path(), offset);
    }
}
