package io.flinklake.index;

import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Prunes files for repeated lookups on the same columns, with the indexes that start with one of them. Unless the user
 * has named the indexes, it chooses among them and the data files by cost, like any other read. Not thread-safe.
 */
public final class IndexPruner implements FilePruner, AutoCloseable {
    private final SnapshotScan target;
    private final IndexUse use;
    private final ScanCounts counts;
    private final SegmentCache segments;
    private final Set<Integer> keyIds;

    /** Null until a lookup has to read a file. */
    private @Nullable List<Index> candidates;

    /** The choices so far, by the binary logarithm of the number of files. Similar lookups share one estimate. */
    private final Map<Integer, List<Index>> choices = new HashMap<>();

    /** The index definitions come from the table state that {@code target} holds. */
    public IndexPruner(SnapshotScan target, IndexUse use, List<ColumnRef> key, ScanCounts counts) {
        this.target = target;
        this.use = use;
        this.counts = counts;
        this.keyIds = key.stream().map(target::topFieldId).collect(Collectors.toSet());
        this.segments = new SegmentCache(target, counts);
    }

    @Override
    public List<FileTask> prune(List<FileTask> files, Filter filter) {
        if (files.isEmpty()) {
            return files;
        }
        List<Index> chosen =
                choices.computeIfAbsent(Integer.numberOfLeadingZeros(files.size()), any -> choose(files, filter));
        IndexProbe probe = IndexProbe.of(target, chosen, filter);
        return probe == null ? files : probe.prune(files, segments);
    }

    private List<Index> choose(List<FileTask> files, Filter filter) {
        if (candidates == null) {
            candidates = Index.allowed(
                    target, use, index -> keyIds.contains(index.key().get(0).fieldId()));
            Index.countFallbacks(candidates, counts);
        }
        if (candidates.isEmpty() || !use.automatic()) {
            return candidates;
        }
        try {
            return new IndexChooser(target, List.of(), filter, false).cheapestBitmaps(candidates, files);
        } catch (ParquetException e) {
            // The estimate samples files that the lookup may not need. If it does need this one, it reports the fault.
            return candidates;
        }
    }

    @Override
    public void close() {
        segments.close();
    }
}
