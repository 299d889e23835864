package io.flinklake.index;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Applies indexes to the files of one scan, when it starts. Files that no segment covers stay as they are.
 *
 * @param mayCover whether a covering index may be read instead of the data files
 * @param readers the number of parallel readers
 */
public record IndexedScan(
        SnapshotScan target, IndexUse use, List<ColumnRef> columns, Filter filter, boolean mayCover, int readers) {
    /** A larger bitmap is discarded: each split of the file would carry it, and it would skip few pages. */
    private static final int MAX_BITMAP_BYTES = 256 << 10;

    /** The number of matches that justifies one more reader. */
    private static final long ROWS_PER_READER = 100_000;

    /** A piece of the scan. */
    public sealed interface Unit {}

    /** A data file that is read directly, possibly restricted to the positions that an index selected. */
    public record Plain(FileTask file) implements Unit {}

    /** Data files whose rows are read from a segment instead. */
    public record Covered(List<FileTask> files, List<CoveringSplit> splits) implements Unit {}

    /**
     * The key ranges into which a segment's matching entries are divided, and an upper bound on the number of those
     * entries.
     */
    private record Slicing(List<CoveringSplit.Slice> slices, long candidates) {}

    /**
     * Divides the files into units of work. If {@code inOrder}, each unit holds only consecutive files, and the units
     * keep the order of the files.
     */
    public List<Unit> plan(List<FileTask> files, boolean inOrder, ScanCounts counts) {
        List<Index> indexes = Index.allowed(target, new IndexUse(use.names(), false), any -> true);
        Index.countFallbacks(indexes, counts);
        try (SegmentCache segments = new SegmentCache(target, counts)) {
            if (mayCover
                    && use.names().size() == 1
                    && indexes.size() == 1
                    && new IndexMatch(target, indexes.get(0).definition()).covers(columns, filter)
                    && canCover(indexes.get(0), files)) {
                return cover(indexes.get(0), files, inOrder, segments);
            }
            IndexProbe probe = IndexProbe.of(target, indexes, filter);
            List<FileTask> narrowed = probe == null ? files : probe.prune(files, segments);
            counts.add(ScanCounts.Kind.FILES_SKIPPED, files.size() - narrowed.size());
            return narrowed.stream()
                    .map(file -> file.selected() != null && file.selected().serializedSizeInBytes() > MAX_BITMAP_BYTES
                            ? file.selecting(null)
                            : file)
                    .<Unit>map(Plain::new)
                    .toList();
        }
    }

    /**
     * Chooses bitmap indexes again, after a runtime filter has been added to the filter that the scan was planned with.
     */
    public IndexedScan chosenAgain(List<FileTask> files) {
        IndexChooser chooser = new IndexChooser(target, columns, filter, false);
        List<Index> indexes = use.automatic() ? Index.allowed(target, use, chooser::isRelevant) : List.of();
        return indexes.isEmpty()
                ? this
                : new IndexedScan(
                        target,
                        new IndexUse(chooser.cheapest(indexes, files).names(), false),
                        columns,
                        filter,
                        false,
                        readers);
    }

    /**
     * Whether a covering scan is safe. A fallback to the data files needs all key columns to find where to resume.
     * Also, no file may be listed twice in the table, because a segment holds its entries only once.
     */
    private boolean canCover(Index index, List<FileTask> files) {
        return index.definition().keyIds().stream()
                        .allMatch(id -> target.stored().schema().findField(id) != null)
                && files.stream().map(FileTask::path).distinct().count() == files.size();
    }

    private List<Unit> cover(Index index, List<FileTask> files, boolean inOrder, SegmentCache segments) {
        List<List<FileTask>> groups = new ArrayList<>();
        Map<String, List<FileTask>> open = new HashMap<>();
        for (FileTask file : files) {
            String segment = CoveringSplit.canServe(file) ? index.segmentOf(file) : null;
            List<FileTask> group = open.get(segment);
            if (group == null) {
                group = new ArrayList<>();
                groups.add(group);
                if (inOrder) {
                    open.clear();
                }
                if (segment != null) {
                    open.put(segment, group);
                }
            }
            group.add(file);
        }
        List<Unit> units = new ArrayList<>();
        Map<String, Optional<Slicing>> slicings = new HashMap<>();
        for (List<FileTask> group : groups) {
            Index.SegmentFiles share = CoveringSplit.canServe(group.get(0))
                    ? index.groupBySegment(group).stream().findFirst().orElse(null)
                    : null;
            Slicing slicing = share == null
                    ? null
                    : slicings.computeIfAbsent(
                                    share.segment().file().path(),
                                    any -> segments.read(share.segment(), segment -> slice(index, segment)))
                            .orElse(null);
            // If the scan needs only a few files of a large segment, reading those is quicker than reading all of the
            // segment's matches.
            if (share == null || slicing == null || slicing.candidates() > share.rows()) {
                group.forEach(file -> units.add(new Plain(file)));
            } else if (slicing.candidates() > 0) {
                units.add(new Covered(group, splits(index, share, slicing)));
            }
        }
        return units;
    }

    /**
     * Creates the splits for one segment. Entries with equal keys are ordered by file, so if the filter fixes the whole
     * key and there are many matches, they are also divided by file.
     */
    private List<CoveringSplit> splits(Index index, Index.SegmentFiles share, Slicing slicing) {
        List<Index.Member> members = share.members().stream()
                .sorted(Comparator.comparingInt(Index.Member::ordinal))
                .toList();
        long wanted = KeyRanges.fixesAll(filter, target, index.definition().keyIds())
                ? Math.min(readers / slicing.slices().size(), slicing.candidates() / ROWS_PER_READER)
                : 1;
        int groups = (int) Math.max(1, Math.min(wanted, members.size()));
        List<CoveringSplit> splits = new ArrayList<>();
        for (int i = 0; i < groups; i++) {
            List<Index.Member> some = members.subList(i * members.size() / groups, (i + 1) * members.size() / groups);
            slicing.slices()
                    .forEach(slice -> splits.add(new CoveringSplit(
                            share.segment().file(),
                            index.definition().key(),
                            some,
                            slice,
                            CoveringSplit.Progress.START)));
        }
        return splits;
    }

    /**
     * Divides the key range among the readers, at the lower bounds of the segment's row groups. The boundaries affect
     * only performance: any others would give the same rows.
     */
    private Slicing slice(Index index, SegmentReader segment) {
        long candidates = segment.estimate(List.of(), filter).candidates();
        ColumnRef column =
                target.column(index.definition().key().get(0).fieldId()).orElse(null);
        if (readers == 1 || column == null) {
            return new Slicing(List.of(CoveringSplit.Slice.ALL), candidates);
        }
        List<SortableValue> starts = segment.rowGroups(List.of(column)).stream()
                .filter(zone -> !zone.residual(filter).equals(Filter.none()))
                .flatMap(zone -> Stream.ofNullable(zone.column(column).bounds().lower()))
                .distinct()
                .sorted()
                .toList();
        int count = Math.min(starts.size(), readers);
        List<CoveringSplit.Slice> slices = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            slices.add(new CoveringSplit.Slice(
                    CoveringScan.typeName(column),
                    i == 0 ? null : starts.get(i * starts.size() / count),
                    i == count - 1 ? null : starts.get((i + 1) * starts.size() / count)));
        }
        slices.removeIf(slice -> Filter.and(List.of(filter, slice.on(column))).equals(Filter.none()));
        return new Slicing(slices.size() > 1 ? slices : List.of(CoveringSplit.Slice.ALL), candidates);
    }
}
