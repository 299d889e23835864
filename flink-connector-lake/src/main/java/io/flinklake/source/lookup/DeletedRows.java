package io.flinklake.source.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.deletes.EqualityDeletes;
import io.flinklake.scan.file.FileTask;
import java.util.HashMap;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/** Tells whether rows that the key cache has found are deleted. It keeps the deletes of recently used files. */
final class DeletedRows {
    private static final long MAX_BYTES = 64 << 20;

    /** Reading one row of a file costs about as much as applying equality deletes to this many. */
    private static final int ROWS_PER_READ = 1024;

    enum Verdict {
        LIVE,
        DELETED,
        /** Only a read of the row can tell. */
        UNKNOWN
    }

    private final LookupFiles files;
    private final ScanCounts counts;
    private final EqualityDeletes deleteKeys;
    private final Cache<String, RoaringBitmap> deleted = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_BYTES)
            .weigher((String path, RoaringBitmap positions) -> 128 + positions.getSizeInBytes())
            .build();

    /** For files with equality deletes, how many more rows are read one by one before all are tested. */
    private final Map<String, Long> readsLeft = new HashMap<>();

    DeletedRows(LookupFiles files, EqualityDeletes deleteKeys, ScanCounts counts) {
        this.files = files;
        this.deleteKeys = deleteKeys;
        this.counts = counts;
    }

    Verdict of(String path, int position) {
        RoaringBitmap positions = deleted.getIfPresent(path);
        if (positions == null) {
            FileTask file = files.task(path);
            if (file.hasEqualityDeletes()
                    && readsLeft.merge(path, file.rowCount() / ROWS_PER_READ, (left, all) -> left - 1) > 0) {
                return Verdict.UNKNOWN;
            }
            readsLeft.remove(path);
            positions = load(file);
            deleted.put(path, positions);
        }
        return positions.contains(position) ? Verdict.DELETED : Verdict.LIVE;
    }

    /** Forgets a file that has left the table, or has other deletes now. */
    void forget(String path) {
        deleted.invalidate(path);
        readsLeft.remove(path);
    }

    void forgetAll() {
        deleted.invalidateAll();
        readsLeft.clear();
    }

    private RoaringBitmap load(FileTask file) {
        if (file.deletes().isEmpty()) {
            return new RoaringBitmap();
        }
        try (TaskReader reader = new TaskReader(files.target(), counts)) {
            reader.share(deleteKeys);
            return RoaringBitmap.flip(reader.positions(file, Filter.all()), 0, file.rowCount());
        }
    }
}
