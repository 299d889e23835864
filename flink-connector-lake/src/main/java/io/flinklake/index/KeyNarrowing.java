package io.flinklake.index;

import io.flinklake.parquet.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.IcebergTarget;
import io.flinklake.store.scan.Narrowing;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Serves many look-ups by the same columns from an index that starts with one of them and holds them all. It does nothing where the table
 * is sorted by one, as its pages are then found as quickly. Not thread-safe.
 */
public final class KeyNarrowing implements Narrowing, AutoCloseable {
    private final IcebergTarget target;
    private final List<Index> indexes;
    private final Segments segments;

    /** The target has the table in the state whose indexes are to be used. */
    public KeyNarrowing(IcebergTarget target, IndexUse use, List<ColumnRef> key, ScanCounts counts) {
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
        this.segments = new Segments(target, counts);
    }

    @Override
    public List<FileTask> narrow(List<FileTask> files, Filter filter) {
        Probe probe = Probe.of(target, indexes, filter);
        return probe == null ? files : probe.narrow(files, segments);
    }

    @Override
    public void close() {
        segments.close();
    }
}
