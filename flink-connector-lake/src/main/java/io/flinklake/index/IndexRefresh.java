package io.flinklake.index;

import io.flinklake.metastore.Branches;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Table;

/**
 * The work that brings an index up to date with the current files of a table's branches.
 *
 * @param files the data files to build segments for, oldest first
 * @param replaced the segments that can be deleted once those are built
 */
public record IndexRefresh(List<FileTask> files, List<Segment> replaced) {
    /**
     * How long a segment without live files is kept. A segment is written before its data files are committed, and a
     * slow checkpoint can delay that commit.
     */
    private static final Duration GRACE = Duration.ofHours(1);

    private static final Pattern INDEX_FOLDER = Pattern.compile("/_lake/indexes/([^/]+)/[^/]+$");

    /**
     * Plans a refresh. Small segments are merged by rebuilding them from the data files, which also drops the entries
     * of files that have left the table.
     */
    public static IndexRefresh of(TableLocation location, Table state, IndexDefinition definition, Instant now) {
        SnapshotScan table = SegmentLayout.columnsOf(location, state, definition.fieldIds());
        List<ColumnRef> columns = ColumnRef.all((RowType) table.table().type());
        List<FileTask> live = Branches.heads(state).stream()
                .flatMap(head -> table.withSnapshot(state, head).filesByAge().stream())
                .distinct()
                .toList();
        Index index = Index.load(table.location(), definition);
        List<Index.SegmentFiles> shares = index.groupBySegment(live);
        List<Index.SegmentFiles> rebuilt = new ArrayList<>();
        List<Index.SegmentFiles> small = new ArrayList<>();
        try (SegmentCache segments = new SegmentCache(table, new ScanCounts())) {
            for (Index.SegmentFiles share : shares) {
                if (SegmentSizes.isMostlyDead(share)
                        || segments.read(share.segment(), segment -> segment.checkHolds(columns, Filter.all()))
                                .isEmpty()) {
                    rebuilt.add(share);
                } else if (SegmentSizes.isSmall(share)) {
                    small.add(share);
                }
            }
        }
        if (small.size() > 1 || !rebuilt.isEmpty() || !live.stream().allMatch(index::covers)) {
            rebuilt.addAll(small);
        }
        Set<String> paths = rebuilt.stream()
                .flatMap(share -> share.members().stream())
                .map(member -> member.file().path())
                .collect(Collectors.toSet());
        Set<SegmentFile> inUse =
                shares.stream().map(share -> share.segment().file()).collect(Collectors.toSet());
        Stream<Segment> dead = index.segments().stream()
                .filter(segment ->
                        !inUse.contains(segment.file()) && segment.written().isBefore(now.minus(GRACE)));
        return new IndexRefresh(
                live.stream()
                        .filter(file -> !index.covers(file) || paths.contains(file.path()))
                        .toList(),
                Stream.concat(rebuilt.stream().map(Index.SegmentFiles::segment), dead)
                        .toList());
    }

    /**
     * Deletes the segments that cover one of the {@code gone} files and no live file. No grace period applies, since
     * those files are not waiting for a commit.
     */
    public static void removeSegmentsOf(TableLocation location, Set<String> gone) {
        removeUnused(location, segment -> segment.covered().stream().anyMatch(file -> gone.contains(file.path())));
    }

    /**
     * Deletes the segments that cover any of these paths. New files are about to be added under those paths, and the
     * entries of the earlier files would be mistaken for theirs.
     */
    public static void deleteSegmentsCovering(TableLocation location, Table state, Set<String> paths) {
        IndexDefinition.allIn(state.properties()).stream()
                .flatMap(index -> Index.load(location, index).segments().stream())
                .filter(segment -> isInUse(segment, paths))
                .forEach(segment -> segment.delete(location));
    }

    /** Deletes the segments of an index that cover any file other than these. */
    public static void deleteSegmentsBeyond(TableLocation location, IndexDefinition index, Set<String> paths) {
        Index.load(location, index).segments().stream()
                .filter(segment -> !segment.covered().stream().allMatch(file -> paths.contains(file.path())))
                .forEach(segment -> segment.delete(location));
    }

    /** Deletes the segments that cover no live file and are past the grace period. */
    public static void removeDeadSegments(TableLocation location, Instant now) {
        removeUnused(location, segment -> segment.written().isBefore(now.minus(GRACE)));
    }

    /**
     * Returns a test for the index files that orphan removal must keep: those of segments in use, and all files of an
     * index whose definition only a later release understands.
     */
    public static Predicate<String> neededFiles(TableLocation location, Table state) {
        List<IndexDefinition> known = IndexDefinition.allIn(state.properties());
        Set<String> live = known.isEmpty() ? Set.of() : liveFiles(location, state);
        Set<String> needed = known.stream()
                .flatMap(index -> Index.load(location, index).segments().stream())
                .filter(segment -> isInUse(segment, live))
                .map(segment -> stem(segment.file().path()))
                .collect(Collectors.toSet());
        return file -> {
            Matcher folder = INDEX_FOLDER.matcher(file);
            return folder.find()
                    && (needed.contains(stem(file))
                            || (known.stream()
                                            .noneMatch(index ->
                                                    index.id().toString().equals(folder.group(1)))
                                    && state.properties().values().stream()
                                            .anyMatch(value -> value.contains(folder.group(1)))));
        };
    }

    private static void removeUnused(TableLocation location, Predicate<Segment> settled) {
        Table state = location.load();
        List<Segment> candidates = IndexDefinition.allIn(state.properties()).stream()
                .flatMap(index -> Index.load(location, index).segments().stream())
                .filter(settled)
                .toList();
        if (!candidates.isEmpty()) {
            Set<String> live = liveFiles(location, state);
            candidates.stream().filter(segment -> !isInUse(segment, live)).forEach(segment -> segment.delete(location));
        }
    }

    private static Set<String> liveFiles(TableLocation location, Table state) {
        SnapshotScan table = SnapshotScan.of(location, state, List.of());
        return Branches.heads(state).stream()
                .flatMap(head -> table.withSnapshot(state, head).entries(Filter.all()).keySet().stream())
                .collect(Collectors.toSet());
    }

    private static boolean isInUse(Segment segment, Set<String> live) {
        return segment.covered().stream().anyMatch(file -> live.contains(file.path()));
    }

    private static String stem(String location) {
        return location.replaceFirst(".*/", "").replaceFirst("\\.[^.]*$", "");
    }
}
