package io.flinklake.index;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;

/** Chooses the cheapest way to read one scan. On a tie it prefers the data files to an index. */
public final class IndexChooser {
    /** Bitmaps must save this fraction of the cost of finding the rows, as they also take time to build and to send. */
    private static final double LEAST_SAVING = 0.2;

    /** Estimates that are closer than this are a tie. The sizes of two footers alone can differ by that much. */
    private static final double TIE_BYTES = 2048;

    private final SnapshotScan target;
    private final List<ColumnRef> columns;
    private final Filter filter;
    private final boolean mayCover;
    private final Map<String, String> reasons = new TreeMap<>();

    /** A covering index is considered only if {@code mayCover}. */
    public IndexChooser(SnapshotScan target, List<ColumnRef> columns, Filter filter, boolean mayCover) {
        this.target = target;
        this.columns = columns;
        this.filter = filter;
        this.mayCover = mayCover;
    }

    public IndexChoice cheapest() {
        List<Index> indexes = Index.allowed(target, IndexUse.AUTOMATIC, this::isRelevant);
        return indexes.isEmpty()
                ? choice(IndexChoice.Use.NONE, List.of())
                : cheapest(indexes, target.plan(filter, new ScanCounts()));
    }

    public static void checkExist(SnapshotScan target, List<String> names) {
        List<String> defined = IndexDefinition.allIn(target.stored().properties()).stream()
                .map(IndexDefinition::name)
                .toList();
        for (String name : names) {
            if (!defined.contains(name)) {
                throw new ValidationException(
                        "Invalid 'scan.index': table %s has no index '%s'. Use one of %s, or 'none'."
                                .formatted(target.location(), name, defined));
            }
        }
    }

    /**
     * Returns the choice for indexes that the user has named. Refuses an index that does not exist or cannot serve the
     * scan.
     */
    public IndexChoice forced(List<String> names) {
        checkExist(target, names);
        List<Index> indexes = Index.allowed(target, new IndexUse(names, false), any -> true);
        if (names.size() == 1 && indexes.size() == 1 && covers(indexes.get(0))) {
            return choice(IndexChoice.Use.COVERING, indexes);
        }
        IndexProbe probe = IndexProbe.of(target, indexes, filter);
        for (Index index : indexes) {
            if (!filter.equals(Filter.none())
                    && (probe == null
                            || probe.lookups()
                                    .noneMatch(lookup -> lookup.index().equals(index)))) {
                throw new ValidationException(
                        "Invalid 'scan.index': index '%s' cannot serve this query, as %s. Name another, or remove the option."
                                .formatted(index.definition().name(), whyUnfit(index.definition())));
            }
        }
        return choice(IndexChoice.Use.BITMAP, indexes);
    }

    /** The indexes whose bitmaps find the matching rows of some files at the least cost. There may be none. */
    List<Index> cheapestBitmaps(List<Index> indexes, List<FileTask> files) {
        try (SegmentCache segments = new SegmentCache(target, new ScanCounts())) {
            return cheapestBitmaps(indexes, new CostModel(target, files, columns, filter, segments));
        }
    }

    private List<Index> cheapestBitmaps(List<Index> indexes, CostModel costs) {
        List<Index> combined = withoutUseless(indexes, costs);
        return finding(combined, costs) < (1 - LEAST_SAVING) * costs.costOfFileSearch() ? combined : List.of();
    }

    IndexChoice cheapest(List<Index> indexes, List<FileTask> files) {
        try (SegmentCache segments = new SegmentCache(target, new ScanCounts())) {
            CostModel costs = new CostModel(target, files, columns, filter, segments);
            IndexProbe all = IndexProbe.of(target, indexes, filter);
            double selectivity = all == null ? 1 : costs.reach(all).selectivity();
            double fetching = costs.costOfFetch(selectivity);
            List<Index> best = cheapestBitmaps(indexes, costs);
            double least = finding(best, costs) + fetching;
            IndexChoice.Use use = best.isEmpty() ? IndexChoice.Use.NONE : IndexChoice.Use.BITMAP;
            Map<Index, Double> alone = new LinkedHashMap<>();
            for (Index index : indexes) {
                double cost = covers(index)
                        ? costs.costOfCoveringScan(index, columns, filter, selectivity)
                        : finding(List.of(index), costs) + fetching;
                alone.put(index, cost);
                // If the best bitmap plan uses only this index, read it as a covering index regardless of cost.
                if (covers(index) && (cost < least - (best.isEmpty() ? TIE_BYTES : 0) || best.equals(List.of(index)))) {
                    least = cost;
                    use = IndexChoice.Use.COVERING;
                    best = List.of(index);
                }
            }
            for (Map.Entry<Index, Double> each : alone.entrySet()) {
                reasons.put(each.getKey().definition().name(), whyDearer(each.getKey(), each.getValue(), least, files));
            }
            return choice(use, best);
        }
    }

    /**
     * Drops indexes one at a time, as long as that does not raise the cost. It starts from the full set because an OR
     * benefits only if each of its branches has an index.
     */
    private List<Index> withoutUseless(List<Index> indexes, CostModel costs) {
        List<Index> kept = indexes;
        while (!kept.isEmpty()) {
            List<Index> current = kept;
            List<Index> fewer = current.stream()
                    .map(out ->
                            current.stream().filter(index -> !index.equals(out)).toList())
                    .min(Comparator.comparingDouble(some -> finding(some, costs)))
                    .orElseThrow();
            if (finding(fewer, costs) > finding(current, costs)) {
                break;
            }
            kept = fewer;
        }
        return kept;
    }

    private double finding(List<Index> indexes, CostModel costs) {
        IndexProbe probe = IndexProbe.of(target, indexes, filter);
        return probe == null ? costs.costOfFileSearch() : costs.costOfIndexSearch(probe);
    }

    /**
     * Whether the filter tests the index's first column anywhere. Any such condition counts, because an index may serve
     * just one branch of an OR.
     */
    boolean isRelevant(IndexDefinition index) {
        int first = index.key().get(0).fieldId();
        reasons.put(index.name(), whyUnfit(index));
        return filter.leaves().anyMatch(in -> target.topFieldId(in.column()) == first);
    }

    private boolean covers(Index index) {
        return mayCover && new IndexMatch(target, index.definition()).covers(columns, filter);
    }

    private String whyUnfit(IndexDefinition index) {
        return "no condition that the source applies narrows its first column, '%s'"
                .formatted(target.fieldName(index.key().get(0).fieldId()));
    }

    private String whyDearer(Index index, double cost, double least, List<FileTask> files) {
        IndexMatch match = new IndexMatch(target, index.definition());
        if (!match.narrows(filter) && !covers(index)) {
            return whyUnfit(index.definition());
        }
        List<String> missing = match.missing(columns, filter);
        return String.format(
                Locale.ROOT,
                "it would read about %,.0f bytes, against %,.0f for the chosen plan. It covers %d of the scan's %d files%s",
                cost,
                least,
                files.stream().filter(index::covers).count(),
                files.size(),
                missing.isEmpty() ? "" : ", and lacks the columns " + missing);
    }

    private IndexChoice choice(IndexChoice.Use use, List<Index> indexes) {
        List<String> names =
                indexes.stream().map(index -> index.definition().name()).toList();
        IndexProbe probe = IndexProbe.of(target, indexes, filter);
        String ranges = Stream.ofNullable(probe)
                .flatMap(IndexProbe::lookups)
                .map(lookup -> KeyRanges.describe(KeyRanges.prefix(
                        lookup.filter(), target, lookup.index().definition().keyIds())))
                .collect(Collectors.joining("; "));
        return new IndexChoice(
                use,
                names,
                ranges.isEmpty() ? "all" : ranges,
                reasons.entrySet().stream()
                        .filter(reason -> !names.contains(reason.getKey()))
                        .map(reason -> "Index %s is not used: %s.".formatted(reason.getKey(), reason.getValue()))
                        .toList());
    }
}
