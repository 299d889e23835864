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
 * @param mayCover whether the scan could do without its data files
 * @param readers how many will share the work
 */
public record IndexedScan(
        SnapshotScan target, IndexUse use, List<ColumnRef> columns, Filter filter, boolean mayCover, int readers) {
    /** Each split of a file carries its bitmap, and one this large leaves few pages to skip. */
    private static final int MAX_BITMAP_BYTES = 256 << 10;

    /** Fewer matches are not worth a further reader. */
    private static final long ROWS_PER_READER = 100_000;

    /** A piece of the scan. */
    public sealed interface Unit {}

    /** A data file, perhaps with a selection. */
    public record Plain(FileTask file) implements Unit {}

    /** Data files that a segment answers for. */
    public record Covered(List<FileTask> files, List<CoveringSplit> splits) implements Unit {}

    /** How a segment's matching entries are cut up, and at most how many they are. */
    private record Slicing(List<CoveringSplit.Slice> slices, long candidates) {}

    /** If {@code inOrder}, a unit holds only neighbours among the files, and units keep their order. */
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
            List<FileTask> narrowed = probe == null ? files : probe.narrow(files, segments);
            counts.add(ScanCounts.Kind.FILES_SKIPPED, files.size() - narrowed.size());
            return narrowed.stream()
                    .map(file -> file.selected() != null && file.selected().serializedSizeInBytes() > MAX_BITMAP_BYTES
                            ? file.selecting(null)
                            : file)
                    .<Unit>map(Plain::new)
                    .toList();
        }
    }

    /** Chooses bitmaps anew, for a filter that has grown since the scan was planned. */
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

    /** A fallback needs all key columns to tell where it is. And a file that a table lists twice has its entries once. */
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
            Index.Share share = CoveringSplit.canServe(group.get(0))
                    ? index.shares(group).stream().findFirst().orElse(null)
                    : null;
            Slicing slicing = share == null
                    ? null
                    : slicings.computeIfAbsent(
                                    share.segment().file().path(),
                                    any -> segments.read(share.segment(), segment -> slice(index, segment)))
                            .orElse(null);
            // A few files of a large segment are quicker to read than all its matches.
            if (share == null || slicing == null || slicing.candidates() > share.rows()) {
                group.forEach(file -> units.add(new Plain(file)));
            } else if (slicing.candidates() > 0) {
                units.add(new Covered(group, splits(index, share, slicing)));
            }
        }
        return units;
    }

    /** Entries with one key lie in the order of their files, so a key with many is divided by those. */
    private List<CoveringSplit> splits(Index index, Index.Share share, Slicing slicing) {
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

    /** Cuts at the least keys of row groups. Any cuts would be right. */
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
