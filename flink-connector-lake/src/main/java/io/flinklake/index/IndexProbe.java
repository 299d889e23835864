package io.flinklake.index;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LongVector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Finds the positions of the rows that might pass a filter, in one index or in several. */
sealed interface IndexProbe {
    /**
     * A lookup gives up on a segment with more matches than this. They would skip few pages, and their bitmaps would be
     * large.
     */
    long MAX_MATCHES = 4_000_000;

    /** Builds the probe for a filter, or returns null if the indexes cannot help with it. */
    static @Nullable IndexProbe of(SnapshotScan target, List<Index> indexes, Filter filter) {
        List<IndexProbe> parts = lookups(target, indexes, filter);
        if (filter instanceof Filter.Or && parts.isEmpty()) {
            for (Filter arm : filter.parts()) {
                IndexProbe probe = of(target, indexes, arm);
                if (probe == null) {
                    return null;
                }
                parts.add(probe);
            }
            return parts.isEmpty() ? null : new AnyOf(parts);
        }
        if (filter instanceof Filter.And) {
            for (Filter part : filter.parts()) {
                IndexProbe probe = lookups(target, indexes, part).isEmpty() ? of(target, indexes, part) : null;
                if (probe != null) {
                    parts.add(probe);
                }
            }
        }
        return parts.isEmpty() ? null : parts.size() == 1 ? parts.get(0) : new AllOf(parts);
    }

    private static List<IndexProbe> lookups(SnapshotScan target, List<Index> indexes, Filter filter) {
        List<IndexProbe> found = new ArrayList<>();
        for (Index index : indexes) {
            IndexMatch match = new IndexMatch(target, index.definition());
            if (match.narrows(filter)) {
                found.add(new Lookup(index, match.part(filter)));
            }
        }
        return found;
    }

    /** Returns the candidate positions by data file path. If a file is not in the map, any of its rows might match. */
    Map<String, RoaringBitmap> positions(List<FileTask> files, SegmentCache segments);

    Stream<Lookup> lookups();

    /** Drops the files in which no row can match, and restricts the others to their candidate positions. */
    default List<FileTask> prune(List<FileTask> files, SegmentCache segments) {
        Map<String, RoaringBitmap> found = positions(files, segments);
        return files.stream()
                .map(file -> file.selecting(found.get(file.path())))
                .filter(file -> file.selected() == null || !file.selected().isEmpty())
                .toList();
    }

    record Lookup(Index index, Filter filter) implements IndexProbe {
        @Override
        public Map<String, RoaringBitmap> positions(List<FileTask> files, SegmentCache segments) {
            Map<String, RoaringBitmap> found = new HashMap<>();
            for (Index.SegmentFiles share : index.groupBySegment(files)) {
                segments.read(share.segment(), this::byOrdinal)
                        .ifPresent(bitmaps -> share.members()
                                .forEach(member -> found.put(
                                        member.file().path(),
                                        bitmaps.getOrDefault(member.ordinal(), new RoaringBitmap()))));
            }
            return found;
        }

        @Override
        public Stream<Lookup> lookups() {
            return Stream.of(this);
        }

        private @Nullable Map<Integer, RoaringBitmap> byOrdinal(SegmentReader segment) {
            Map<Integer, RoaringBitmap> bitmaps = new HashMap<>();
            long matches = 0;
            try (FileScan scan = segment.scan(List.of(), filter, RowScope.WHOLE_FILE)) {
                for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                    matches += batch.size();
                    if (matches > MAX_MATCHES) {
                        return null;
                    }
                    LongVector ordinals = SegmentReader.ordinals(batch);
                    LongVector positions = SegmentReader.positions(batch);
                    for (int i = 0; i < batch.size(); i++) {
                        bitmaps.computeIfAbsent(ordinals.getInt(i), any -> new RoaringBitmap())
                                .add(Math.toIntExact(positions.getLong(i)));
                    }
                }
            }
            return bitmaps;
        }
    }

    record AllOf(List<IndexProbe> parts) implements IndexProbe {
        @Override
        public Map<String, RoaringBitmap> positions(List<FileTask> files, SegmentCache segments) {
            Map<String, RoaringBitmap> found = new HashMap<>();
            parts.forEach(part -> part.positions(files, segments)
                    .forEach((path, positions) ->
                            found.merge(path, positions, (first, second) -> RoaringBitmap.and(first, second))));
            return found;
        }

        @Override
        public Stream<Lookup> lookups() {
            return parts.stream().flatMap(IndexProbe::lookups);
        }
    }

    record AnyOf(List<IndexProbe> parts) implements IndexProbe {
        @Override
        public Map<String, RoaringBitmap> positions(List<FileTask> files, SegmentCache segments) {
            Map<String, RoaringBitmap> found = parts.get(0).positions(files, segments);
            for (IndexProbe part : parts.subList(1, parts.size())) {
                Map<String, RoaringBitmap> more = part.positions(files, segments);
                found.keySet().retainAll(more.keySet());
                found.forEach((path, positions) -> positions.or(requireNonNull(more.get(path))));
            }
            return found;
        }

        @Override
        public Stream<Lookup> lookups() {
            return parts.stream().flatMap(IndexProbe::lookups);
        }
    }
}
