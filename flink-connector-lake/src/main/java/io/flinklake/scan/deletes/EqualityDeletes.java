package io.flinklake.scan.deletes;

import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFields;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Applies equality deletes, by narrowing a scan's rows before their other columns are read. Values are compared in
 * their stored types, whatever the DDL says, and NULL equals only NULL. It keeps the keys that it has loaded until it
 * is closed, so one instance should serve all splits of a reader.
 */
public final class EqualityDeletes implements AutoCloseable {
    /** The fields that a delete file compares, with their types, which a promotion may change. */
    private record Columns(List<Integer> ids, LogicalType types) {}

    private final Map<Columns, EqualityIndex> indexes = new HashMap<>();

    /**
     * How a scan reads its table.
     *
     * @param table the scan's columns, to which {@code filter} refers
     * @param filter passes every row that is tested. A delete whose key cannot pass it is not loaded
     */
    public record Scan(FileIO io, IcebergFields fields, Field table, Filter filter, ScanCounts counts) {}

    /** The positions in scope that the task's equality deletes remove. */
    public synchronized RoaringBitmap deleted(Scan scan, ParquetFile file, FileTask task, RowScope scope) {
        Map<List<Integer>, List<DeleteSource.Equalities>> byColumns = task.deletes().stream()
                .filter(DeleteSource.Equalities.class::isInstance)
                .map(DeleteSource.Equalities.class::cast)
                .collect(Collectors.groupingBy(DeleteSource.Equalities::fieldIds));
        RoaringBitmap deleted = new RoaringBitmap();
        byColumns.forEach((ids, sources) -> {
            Field keyFields = scan.fields().chainsTo(ids);
            EqualityIndex index = index(scan, ids, keyFields);
            EqualityIndex.Keys keys =
                    index.keysOf(sources, (source, consumer) -> load(scan, source, index.filter, consumer));
            Field table = scan.fields().withPartitionValues(keyFields, task);
            List<ColumnRef> columns = IcebergFields.endsOfChains(table);
            Filter candidates = keys.few() == null ? Filter.all() : Filter.inEach(columns, keys.few());
            try (FileScan rows = file.scan(table, columns, candidates, scope)) {
                for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                    for (int row = 0; row < batch.size(); row++) {
                        if (keys.contains().test(batch.sortableValues(row))) {
                            deleted.add(Math.toIntExact(batch.position(row)));
                        }
                    }
                }
            }
        });
        return deleted;
    }

    @Override
    public synchronized void close() {
        IOUtils.closeAllQuietly(indexes.values());
        indexes.clear();
    }

    /**
     * The index that serves a scan. The first holds only the keys that pass that scan's filter. A reader that comes
     * with another filter, as a lookup join does for each key, gets an index of all keys from then on.
     */
    private EqualityIndex index(Scan scan, List<Integer> ids, Field keyFields) {
        Filter onKey = scan.filter()
                .residual(in -> ids.contains(scan.table().at(in.column().path()).id())
                        ? MatchResult.MIGHT_MATCH
                        : MatchResult.MUST_MATCH);
        return indexes.compute(new Columns(ids, keyFields.type()), (columns, known) -> {
            if (known == null) {
                return new EqualityIndex(onKey);
            }
            boolean serves = known.filter.equals(Filter.all()) || known.filter.equals(onKey);
            if (serves && !known.isMostlyUnused()) {
                return known;
            }
            IOUtils.closeQuietly(known);
            return new EqualityIndex(serves ? known.filter : Filter.all());
        });
    }

    private static void load(
            Scan scan, DeleteSource.Equalities source, Filter wanted, Consumer<List<@Nullable SortableValue>> keys) {
        Field table = scan.fields().chainsTo(source.fieldIds());
        ScanCounts own = new ScanCounts();
        try (ParquetFile file = InputFileSource.open(scan.io(), source.path(), source.length(), own)) {
            Set<String> missing = file.missingFields(table);
            if (!missing.isEmpty()) {
                throw new TableException("Cannot read delete file " + source.path() + ": it lacks its key columns "
                        + missing + ". Roll the table back to before it was added.");
            }
            RowScope scope = wanted.equals(Filter.all())
                    ? RowScope.WHOLE_FILE
                    : RowScope.WHOLE_FILE.selecting(file.scan(scan.table(), List.of(), wanted, RowScope.WHOLE_FILE)
                            .drainPositions());
            try (FileScan rows = file.scan(table, IcebergFields.endsOfChains(table), Filter.all(), scope)) {
                for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                    for (int row = 0; row < batch.size(); row++) {
                        keys.accept(batch.sortableValues(row));
                    }
                    scan.counts().add(ScanCounts.Kind.DELETE_KEYS_LOADED, batch.size());
                }
            }
        }
        scan.counts().add(ScanCounts.Kind.BYTES_READ, own.get(ScanCounts.Kind.BYTES_READ));
    }
}
