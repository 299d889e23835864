package io.flinklake.index;

import io.flinklake.parquet.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.store.TableLocation;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.IcebergTarget;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Table;

/**
 * What it takes to bring an index up to a table's current files.
 *
 * @param files those to build segments for, oldest first
 * @param replaced the segments that are of no further use then
 */
public record IndexUpkeep(List<FileTask> files, List<Segment> replaced) {
    /** A segment is written before its files are committed, which a checkpoint may put off for a while. */
    private static final Duration GRACE = Duration.ofHours(1);

    /** Small segments are merged by building one anew, which also rids them of dead files. */
    public static IndexUpkeep of(TableLocation location, Table state, IndexDefinition definition, Instant now) {
        IcebergTarget table = SegmentLayout.columnsOf(location, state, definition.fieldIds());
        List<ColumnRef> columns = ColumnRef.all((RowType) table.table().type());
        List<FileTask> live = table.filesByAge();
        Index index = Index.load(table.location(), definition);
        List<Index.Share> shares = index.shares(live);
        List<Index.Share> rebuilt = new ArrayList<>();
        List<Index.Share> small = new ArrayList<>();
        try (Segments segments = new Segments(table, new ScanCounts())) {
            for (Index.Share share : shares) {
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
        return new IndexUpkeep(
                live.stream()
                        .filter(file -> !index.covers(file) || paths.contains(file.path()))
                        .toList(),
                Stream.concat(rebuilt.stream().map(Index.Share::segment), dead).toList());
    }
}
