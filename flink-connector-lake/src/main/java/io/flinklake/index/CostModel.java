package io.flinklake.index;

import io.flinklake.parquet.ScanEstimate;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Estimates the bytes that one scan reads, with and without indexes. It samples the footers and column indexes of a few
 * data files and segments, and extrapolates to the rest. It assumes that matches are spread evenly over pages.
 */
final class CostModel {
    private static final int SAMPLES = 8;
    /** What a file costs to open besides its footer: a round trip, page indexes and dictionaries. */
    private static final double OPENING_BYTES = 16 << 10;
    /** The bytes that an index entry takes for its file ordinal and row position. */
    private static final double PLACE_BYTES = 4;
    /**
     * Up to this many candidate rows, the matches are counted exactly. At that size, one page more or less would
     * distort an estimate.
     */
    private static final long COUNTED_ROWS = 16_384;

    /**
     * The estimated cost and result of an index lookup.
     *
     * @param selectivity the fraction of the covered rows that match
     * @param coverage the fraction of the scan's rows that the index covers
     */
    record LookupEstimate(double bytes, double selectivity, double coverage) {}

    private record Question(String index, List<ColumnRef> columns, Filter filter) {}

    private final List<FileTask> files;
    private final SegmentCache segments;
    private final Map<Question, LookupEstimate> answers = new HashMap<>();
    private final double rows;
    private final ScanEstimate sample;
    private final double openingBytes;

    CostModel(
            SnapshotScan target, List<FileTask> files, List<ColumnRef> columns, Filter filter, SegmentCache segments) {
        this.files = files;
        this.segments = segments;
        this.rows = (double)
                Math.max(1, files.stream().mapToLong(FileTask::rowCount).sum());
        List<FileTask> sampled = sample(files, FileTask::rowCount);
        try (TaskReader reader = new TaskReader(target, new ScanCounts())) {
            this.sample = sampled.stream()
                    .map(file -> reader.estimate(file, columns, filter))
                    .reduce(ScanEstimate.NOTHING, ScanEstimate::plus);
        }
        this.openingBytes =
                files.size() * (OPENING_BYTES + sample.footerBytes() / (double) Math.max(1, sampled.size()));
    }

    /** The cost of finding the matching rows by evaluating the filter on the data files. */
    double costOfFileSearch() {
        return openingBytes + scaled(sample.testedBytes());
    }

    /** The cost of finding the matching rows through index bitmaps, and of checking them again in the data files. */
    double costOfIndexSearch(IndexProbe probe) {
        LookupEstimate reach = reach(probe);
        double filesHit = hit(reach.selectivity(), rows / Math.max(1, files.size()));
        double covered = openingBytes * filesHit + scaled(sample.testedBytes()) * pagesHit(reach.selectivity());
        return reach.bytes() + reach.coverage() * covered + (1 - reach.coverage()) * costOfFileSearch();
    }

    /** The cost of reading the remaining columns of the matching rows, however those rows were found. */
    double costOfFetch(double selectivity) {
        return scaled(sample.otherBytes()) * pagesHit(selectivity);
    }

    /** The cost of the whole scan from a covering index, including the data files that the index does not cover. */
    double costOfCoveringScan(Index index, List<ColumnRef> columns, Filter filter, double selectivity) {
        LookupEstimate reach = reach(index, columns, filter, true);
        return reach.bytes() + (1 - reach.coverage()) * (costOfFileSearch() + costOfFetch(selectivity));
    }

    LookupEstimate reach(IndexProbe probe) {
        if (probe instanceof IndexProbe.Lookup lookup) {
            return reach(lookup.index(), List.of(), lookup.filter(), false);
        }
        boolean all = probe instanceof IndexProbe.AllOf;
        double bytes = 0;
        double selectivity = all ? 1 : 0;
        double coverage = 1;
        Set<ColumnRef> tested = new HashSet<>();
        for (IndexProbe part :
                probe instanceof IndexProbe.AllOf allOf ? allOf.parts() : ((IndexProbe.AnyOf) probe).parts()) {
            LookupEstimate reach = reach(part);
            List<ColumnRef> columns = part.lookups()
                    .flatMap(lookup -> lookup.filter().leaves())
                    .map(Filter.In::column)
                    .toList();
            if (!all) {
                selectivity = Math.min(1, selectivity + reach.selectivity());
            } else {
                // Conditions on the same column are not independent, so their selectivities do not multiply.
                selectivity = Collections.disjoint(tested, columns)
                        ? selectivity * reach.selectivity()
                        : Math.min(selectivity, reach.selectivity());
            }
            tested.addAll(columns);
            bytes += reach.bytes();
            coverage = Math.min(coverage, reach.coverage());
        }
        return new LookupEstimate(bytes, selectivity, coverage);
    }

    private LookupEstimate reach(Index index, List<ColumnRef> columns, Filter filter, boolean alone) {
        return answers.computeIfAbsent(new Question(index.definition().name() + alone, columns, filter), any -> {
            List<Index.SegmentFiles> shares = index.groupBySegment(
                    alone ? files.stream().filter(CoveringSplit::canServe).toList() : files);
            double bytes = 0;
            double matches = 0;
            double read = 0;
            double tried = 0;
            double footers = 0;
            List<Index.SegmentFiles> sampled =
                    sample(shares, share -> share.segment().rows());
            for (Index.SegmentFiles share : sampled) {
                tried += (double) share.segment().rows();
                ScanEstimate estimate = segments.read(share.segment(), segment -> segment.estimate(columns, filter))
                        .orElse(null);
                if (estimate != null) {
                    long candidates = estimate.candidates();
                    matches += (double)
                            (candidates > COUNTED_ROWS
                                    ? candidates
                                    : segments.read(share.segment(), segment -> segment.count(filter))
                                            .orElse(candidates));
                    bytes += estimate.testedBytes() + estimate.otherBytes() + PLACE_BYTES * (double) candidates;
                    footers += (double) estimate.footerBytes();
                    read += (double) estimate.rows();
                }
            }
            if (read == 0) {
                return new LookupEstimate(0, 1, 0);
            }
            double entries = (double)
                    shares.stream().mapToLong(share -> share.segment().rows()).sum();
            double covered =
                    (double) shares.stream().mapToLong(Index.SegmentFiles::rows).sum();
            return new LookupEstimate(
                    shares.size() * (OPENING_BYTES + footers / sampled.size()) + bytes * entries / read,
                    matches / read,
                    covered / rows * read / tried);
        });
    }

    /** The fraction of pages that hold a match, among the pages that remain after min/max pruning. */
    private double pagesHit(double selectivity) {
        double candidates = (double) Math.max(1, sample.candidates());
        return hit(selectivity * (double) sample.rows() / candidates, candidates / Math.max(1, sample.pages()));
    }

    private double scaled(double sampledBytes) {
        return sampledBytes * rows / (double) Math.max(1, sample.rows());
    }

    /**
     * The fraction of pages or files that hold a match. It assumes the worst case, in which the matches are spread over
     * as many of them as possible.
     */
    private static double hit(double selectivity, double rowsInEach) {
        return Math.min(1, selectivity * rowsInEach);
    }

    /**
     * Samples items at even intervals of their cumulative row count, so that many small files do not hide a large one.
     */
    private static <T> List<T> sample(List<T> items, ToLongFunction<T> rows) {
        if (items.size() <= SAMPLES) {
            return items;
        }
        double step = Math.max(1, items.stream().mapToLong(rows).sum() / (double) SAMPLES);
        List<T> sampled = new ArrayList<>();
        double seen = step / 2;
        for (T item : items) {
            seen += (double) rows.applyAsLong(item);
            if (seen >= step) {
                sampled.add(item);
                seen %= step;
            }
        }
        return sampled;
    }
}
