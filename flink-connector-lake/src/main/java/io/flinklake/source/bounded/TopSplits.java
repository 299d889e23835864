package io.flinklake.source.bounded;

import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.ReadOptions;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.read.LakeSplit;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Orders the splits of a Top-N so that those with the best values come first, and tells which can still matter. */
final class TopSplits {
    /** The footers of this many files are read, to order their row groups as well. */
    private static final int MOST_FOOTERS = 8;

    private final Map<Integer, Bounds> bounds = new HashMap<>();
    private final List<LakeSplit> ordered;

    TopSplits(ScanTarget target, Filter filter, List<LakeSplit> splits, ColumnRef column, boolean descending) {
        Map<String, Bounds> ofFiles =
                target instanceof SnapshotScan table ? table.fileBounds(filter, column) : Map.of();
        splits.forEach(split ->
                bounds.put(split.number(), ofFiles.getOrDefault(split.file().path(), Bounds.UNKNOWN)));
        Comparator<LakeSplit> bestFirst = Comparator.comparing(this::boundsOf, Bounds.extremeFirst(descending));
        splits.stream()
                .filter(split -> split.covering() == null)
                .sorted(bestFirst)
                .collect(Collectors.groupingBy(split -> split.file().path(), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .limit(MOST_FOOTERS)
                .filter(ofFile -> ofFile.size() > 1
                        || !ofFiles.containsKey(ofFile.get(0).file().path()))
                .forEach(ofFile -> readFooter(target, ofFile, column));
        this.ordered = splits.stream().sorted(bestFirst).toList();
    }

    List<LakeSplit> ordered() {
        return ordered;
    }

    /** @param threshold a filter on the sort column alone */
    boolean mightMatch(LakeSplit split, Filter threshold) {
        return !threshold.residual(in -> in.match(boundsOf(split))).equals(Filter.none());
    }

    private Bounds boundsOf(LakeSplit split) {
        return bounds.getOrDefault(split.number(), Bounds.UNKNOWN);
    }

    private void readFooter(ScanTarget target, List<LakeSplit> splits, ColumnRef column) {
        FileTask file = splits.get(0).file();
        try (ParquetFile parquet = InputFileSource.open(
                        target.location().io(), file.path(), file.length(), new ScanCounts())
                .with(new ReadOptions(target.times(), false))) {
            List<Long> starts = parquet.rowGroupStarts();
            List<ZoneMap> zones = parquet.zoneMaps(target.table(file), List.of(column));
            for (LakeSplit split : splits) {
                IntStream.range(0, starts.size())
                        .filter(group -> split.range().contains(starts.get(group)))
                        .mapToObj(group -> zones.get(group).column(column).bounds())
                        .reduce(Bounds::union)
                        .ifPresent(all -> bounds.put(split.number(), all));
            }
        }
    }
}
