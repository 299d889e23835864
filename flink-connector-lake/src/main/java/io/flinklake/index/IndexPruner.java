package io.flinklake.index;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Prunes files for repeated lookups on the same columns. It uses an index that contains all those columns and starts
 * with one of them. When it chooses automatically, it uses no index if the table's sort order starts with one of them,
 * because min/max pruning then finds the pages just as quickly. Not thread-safe.
 */
public final class IndexPruner implements FilePruner, AutoCloseable {
    private final SnapshotScan target;
    private final List<Index> indexes;
    private final SegmentCache segments;

    /** Chooses the index. The definitions come from the table state that {@code target} holds. */
    public IndexPruner(SnapshotScan target, IndexUse use, List<ColumnRef> key, ScanCounts counts) {
        Set<Integer> ids = key.stream().map(target::topFieldId).collect(Collectors.toSet());
        boolean sorted = use.automatic() && target.sortedBy().stream().limit(1).anyMatch(ids::contains);
        this.target = target;
        this.indexes = Index.allowed(
                        target,
                        sorted ? IndexUse.NONE : use,
                        index -> ids.contains(index.key().get(0).fieldId())
                                && index.fieldIds().containsAll(ids))
                .stream()
                .max(Comparator.comparingLong(index -> index.definition().keyIds().stream()
                        .takeWhile(ids::contains)
                        .count()))
                .stream()
                .toList();
        Index.countFallbacks(indexes, counts);
        this.segments = new SegmentCache(target, counts);
    }

    @Override
    public List<FileTask> prune(List<FileTask> files, Filter filter) {
        IndexProbe probe = IndexProbe.of(target, indexes, filter);
        return probe == null ? files : probe.prune(files, segments);
    }

    @Override
    public void close() {
        segments.close();
    }
}
