package io.flinklake.source.step;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.predicate.Bounds;
import io.flinklake.scan.StoredTimeColumn.RowGroup;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TimeSlicerTest {
    private static final long GROUP_BYTES = 1 << 20;
    private static final long GROUP_ROWS = 40_000;
    private static final long UNKNOWN = Long.MIN_VALUE;

    private final List<FileChange> changes = new ArrayList<>();
    private final Map<String, Bounds> times = new HashMap<>();
    private final Map<String, List<RowGroup>> footers = new HashMap<>();
    private final List<String> opened = new ArrayList<>();

    @Test
    void aFooterIsReadOnlyWhenItsFileIsNextAndFilesWithoutBoundsGoFirst() {
        file("late", 50, 60);
        file("early", 10, 20, 30);
        file("unknown", UNKNOWN);
        TimeSlicer slicer = slicer(1000, Long.MIN_VALUE);

        TimeSlicer.Cut first = slicer.next(0, Long.MIN_VALUE, 1);

        assertThat(splits(first)).containsExactly("unknown@0", "early@0");
        assertThat(first.slice().level()).isEqualTo(20);
        assertThat(opened).containsExactly("early");
        assertThat(splits(slicer.next(1, 20, 3))).containsExactly("early@1", "early@2", "late@0");
    }

    @Test
    void noSliceRaisesTheLevelPastTheSpansOwnAndTheRestIsThenOne() {
        file("a", 10, 20, 30, 40, 50, 60, 70);
        TimeSlicer slicer = slicer(25, Long.MIN_VALUE);

        assertThat(slicer.next(0, Long.MIN_VALUE, 1).slice()).isEqualTo(new TimeSlice(1, 0, Long.MIN_VALUE, 30, 25));
        assertThat(slicer.next(1, 30, 1).slice()).isEqualTo(new TimeSlice(1, 1, 30, Long.MAX_VALUE, 25));
    }

    @Test
    void restoresAtAnyParallelismGiveEachSplitOnceAndNoneBehindTheLevel() {
        Random random = new Random(1);
        for (int i = 0; i < 60; i++) {
            file(
                    "f" + i,
                    LongStream.generate(() -> random.nextInt(30) == 0 ? UNKNOWN : random.nextInt(80))
                            .limit(1 + random.nextInt(5))
                            .toArray());
        }
        List<String> emitted = new ArrayList<>();
        long level = Long.MIN_VALUE;

        for (long from = Long.MIN_VALUE; from < Long.MAX_VALUE; ) {
            TimeSlicer.Cut cut = slicer(70, from).next(0, from, 1 + random.nextInt(8));
            assertThat(splits(slicer(70, from).again(cut.slice()))).containsExactlyInAnyOrderElementsOf(splits(cut));
            for (TimeSlicer.Unit unit : cut.units()) {
                assertThat(unit.least()).isGreaterThanOrEqualTo(level);
            }
            emitted.addAll(splits(cut));
            from = cut.slice().until();
            level = cut.slice().level();
        }

        assertThat(emitted)
                .doesNotHaveDuplicates()
                .hasSize(footers.values().stream().mapToInt(List::size).sum());
    }

    /** A file with one row group for each time. */
    private void file(String name, long... groups) {
        List<RowGroup> footer = IntStream.range(0, groups.length)
                .mapToObj(i -> new RowGroup(i * GROUP_BYTES, GROUP_ROWS, bounds(groups[i], groups[i])))
                .toList();
        FileTask file = FileTask.of(name, groups.length * GROUP_BYTES, groups.length * GROUP_ROWS)
                .withRowGroupStarts(footer.stream().map(RowGroup::start).toList());
        changes.add(new FileChange(FileChange.Kind.APPENDED, file, List.of(), 1, file.rowCount()));
        footers.put(name, footer);
        times.put(
                name,
                bounds(
                        LongStream.of(groups).min().orElseThrow(),
                        LongStream.of(groups).max().orElseThrow()));
    }

    private static Bounds bounds(long least, long greatest) {
        return least == UNKNOWN
                ? Bounds.UNKNOWN
                : new Bounds(SortableValue.of(least), SortableValue.of(greatest), true, false, false);
    }

    private TimeSlicer slicer(long finalLevel, long from) {
        return new TimeSlicer(
                new ChangeFeed.Planned(SnapshotRange.allOf(1L), changes, 0, null, times), 1, finalLevel, from, file -> {
                    opened.add(file.path());
                    return footers.get(file.path());
                });
    }

    private static List<String> splits(TimeSlicer.Cut cut) {
        return cut.units().stream()
                .flatMap(unit -> unit.ranges().stream()
                        .map(range -> unit.change().file().path() + "@" + range.start() / GROUP_BYTES))
                .toList();
    }
}
