package io.flinklake.scan.deletes;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFields;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.TableException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Applies equality deletes, by narrowing a scan's rows before their other columns are read. Values are compared in
 * their stored types, whatever the DDL says, and NULL equals only NULL.
 */
public final class EqualityDeletes {
    /** One delete file applies to many data files, so its keys are kept, up to this many in all. */
    private static final long CACHED_KEYS = 1_000_000;

    /** Up to this many keys are also pushed down as a filter to skip pages. That sorts them for each data file. */
    private static final int PRUNING_KEYS = 4096;

    private final FileIO io;
    private final IcebergFields fields;
    private final ScanCounts counts;
    private final Cache<DeleteSource.Equalities, Set<List<@Nullable SortableValue>>> cache = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(CACHED_KEYS)
            .weigher((DeleteSource.Equalities file, Set<List<@Nullable SortableValue>> keys) -> keys.size() + 1)
            .build();

    public EqualityDeletes(FileIO io, IcebergFields fields, ScanCounts counts) {
        this.io = io;
        this.fields = fields;
        this.counts = counts;
    }

    /** The positions in scope that the task's equality deletes remove. */
    public RoaringBitmap deleted(ParquetFile file, FileTask task, RowScope scope) {
        RoaringBitmap deleted = new RoaringBitmap();
        Map<List<Integer>, Set<List<@Nullable SortableValue>>> gathered = new HashMap<>();
        for (DeleteSource source : task.deletes()) {
            if (source instanceof DeleteSource.Equalities equalities) {
                Set<List<@Nullable SortableValue>> keys =
                        gathered.computeIfAbsent(equalities.fieldIds(), ids -> new HashSet<>());
                keys.addAll(cache.get(equalities, this::load));
                // Many small delete files share one pass over the data. Apply the keys now, to bound their memory.
                if (keys.size() >= CACHED_KEYS) {
                    mark(file, task, scope, equalities.fieldIds(), keys, deleted);
                    gathered.remove(equalities.fieldIds());
                }
            }
        }
        gathered.forEach((ids, keys) -> mark(file, task, scope, ids, keys, deleted));
        return deleted;
    }

    private void mark(
            ParquetFile file,
            FileTask task,
            RowScope scope,
            List<Integer> ids,
            Set<List<@Nullable SortableValue>> keys,
            RoaringBitmap deleted) {
        Field table = fields.withPartitionValues(fields.chainsTo(ids), task);
        List<ColumnRef> columns = IcebergFields.endsOfChains(table);
        Filter candidates = keys.size() <= PRUNING_KEYS ? Filter.inEach(columns, keys) : Filter.all();
        try (FileScan scan = file.scan(table, columns, candidates, scope)) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    if (keys.contains(batch.sortableValues(row))) {
                        deleted.add(Math.toIntExact(batch.position(row)));
                    }
                }
            }
        }
    }

    private Set<List<@Nullable SortableValue>> load(DeleteSource.Equalities source) {
        Field table = fields.chainsTo(source.fieldIds());
        Set<List<@Nullable SortableValue>> keys = new HashSet<>();
        ScanCounts own = new ScanCounts();
        try (ParquetFile file = InputFileSource.open(io, source.path(), source.length(), own);
                FileScan scan =
                        file.scan(table, IcebergFields.endsOfChains(table), Filter.all(), RowScope.WHOLE_FILE)) {
            Set<String> missing = file.missingFields(table);
            if (!missing.isEmpty()) {
                throw new TableException("Cannot read delete file " + source.path() + ": it lacks its key columns "
                        + missing + ". Roll the table back to before it was added.");
            }
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    keys.add(batch.sortableValues(row));
                }
            }
        }
        counts.add(ScanCounts.Kind.BYTES_READ, own.get(ScanCounts.Kind.BYTES_READ));
        return keys;
    }
}
