package io.flinklake.index;

import io.flinklake.io.Folders;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An index with its current segments. Each data file is assigned to at most one segment. */
public final class Index {
    private static final Logger LOG = LoggerFactory.getLogger(Index.class);

    /** A data file, and its number in a segment. */
    public record Member(int ordinal, FileTask file) {}

    /** A segment, with those of the requested data files that are assigned to it. */
    public record SegmentFiles(Segment segment, List<Member> members) {
        public long rows() {
            return members.stream()
                    .mapToLong(member -> member.file().rowCount())
                    .sum();
        }
    }

    private record Place(Segment segment, int ordinal) {}

    private final IndexDefinition definition;
    private final List<Segment> segments;
    private final int unreadable;
    private final Map<String, Place> places = new HashMap<>();

    private Index(IndexDefinition definition, List<Segment> segments, int unreadable) {
        this.definition = definition;
        this.unreadable = unreadable;
        this.segments = segments;
        // While segments are being merged, a file can be in two of them. Assign it to the larger one.
        for (Segment segment : segments.stream()
                .sorted(Comparator.comparingLong(Segment::rows).reversed())
                .toList()) {
            for (int i = 0; i < segment.covered().size(); i++) {
                places.putIfAbsent(segment.covered().get(i).path(), new Place(segment, i));
            }
        }
    }

    /** Loads the index's segments. Those that cannot be read are left out, with a warning. */
    public static Index load(TableLocation table, IndexDefinition definition) {
        String folder = definition.folder(table);
        Set<String> names = new TreeSet<>();
        int unreadable = 0;
        try {
            names.addAll(Folders.names(table.io(), folder));
        } catch (UncheckedIOException e) {
            warnOfDamage(folder, e);
            unreadable++;
        }
        List<Segment> segments = new ArrayList<>();
        for (String name : names) {
            if (name.endsWith(Segment.LISTING_SUFFIX)) {
                String data = name.substring(0, name.length() - Segment.LISTING_SUFFIX.length()) + Segment.DATA_SUFFIX;
                try {
                    if (!names.contains(data)) {
                        throw new FileNotFoundException("it is missing");
                    }
                    segments.add(Segment.load(table.io(), folder + "/" + data));
                } catch (IOException | UncheckedIOException | NotFoundException e) {
                    warnOfDamage(folder + "/" + data, e);
                    unreadable++;
                }
            }
        }
        return new Index(definition, segments, unreadable);
    }

    /** The table's indexes that a scan may use. */
    static List<Index> allowed(SnapshotScan target, IndexUse use, Predicate<IndexDefinition> relevant) {
        if (use.equals(IndexUse.NONE)) {
            return List.of();
        }
        List<IndexDefinition> defined = IndexDefinition.allIn(target.stored().properties());
        for (String name : use.names()) {
            if (defined.stream().noneMatch(index -> index.name().equals(name))) {
                LOG.warn("Cannot find index {} of {}; the data files are read instead", name, target.location());
            }
        }
        return defined.stream()
                .filter(use::allows)
                .filter(relevant)
                .map(index -> load(target.location(), index))
                .toList();
    }

    /** Deletes all segments of an index that was dropped, or that was never added to the table. */
    public static void deleteSegments(TableLocation table, IndexDefinition definition) {
        OwnFiles.deleteFolderInside(table.io(), table.path(), definition.folder(table));
    }

    /** Adds the unreadable segments of these indexes to the fallback count of a scan that is about to use them. */
    static void countFallbacks(List<Index> indexes, ScanCounts counts) {
        indexes.forEach(index -> counts.add(ScanCounts.Kind.INDEX_FALLBACKS, index.unreadable));
    }

    static void warnOfDamage(String path, Exception cause) {
        LOG.warn(
                "Cannot read index segment {}; its data files are read instead. If it is damaged, delete it and run"
                        + " ALTER INDEX ... REFRESH. Cause: {}",
                path,
                cause.toString());
    }

    public IndexDefinition definition() {
        return definition;
    }

    List<Segment> segments() {
        return segments;
    }

    public boolean covers(FileTask file) {
        return placeOf(file) != null;
    }

    /** Groups the files that this index covers by segment, keeping their order. */
    public List<SegmentFiles> groupBySegment(List<FileTask> files) {
        Map<String, SegmentFiles> shares = new LinkedHashMap<>();
        for (FileTask file : files) {
            Place place = placeOf(file);
            if (place != null) {
                shares.computeIfAbsent(
                                place.segment().file().path(),
                                any -> new SegmentFiles(place.segment(), new ArrayList<>()))
                        .members()
                        .add(new Member(place.ordinal(), file));
            }
        }
        return List.copyOf(shares.values());
    }

    @Nullable
    String segmentOf(FileTask file) {
        Place place = placeOf(file);
        return place == null ? null : place.segment().file().path();
    }

    private @Nullable Place placeOf(FileTask file) {
        Place place = places.get(file.path());
        return place != null && place.segment().covered().get(place.ordinal()).rows() == file.rowCount() ? place : null;
    }
}
