package io.flinklake.source.lookup;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.ScanPlan;
import io.flinklake.read.SplitScanner;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.deletes.EqualityDeletes;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.VectorRow;
import java.util.function.ObjLongConsumer;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Scans files for lookups. The files that were used last stay open, with their footers and deletes. */
final class OpenFiles {
    private static final int MAX_OPEN = 32;

    private final ScanPlan plan;
    private final EqualityDeletes deleteKeys;
    private final ScanCounts counts;
    private final Cache<String, SplitScanner> readers = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(MAX_OPEN)
            .removalListener((@Nullable String path, @Nullable SplitScanner reader, RemovalCause cause) ->
                    requireNonNull(reader).close())
            .build();

    OpenFiles(ScanPlan plan, EqualityDeletes deleteKeys, ScanCounts counts) {
        this.plan = plan;
        this.deleteKeys = deleteKeys;
        this.counts = counts;
    }

    /** Passes on the live rows of a file that pass a filter, with their positions. Each is valid only during its call. */
    void scan(ScanTarget target, FileTask file, Filter filter, ObjLongConsumer<RowData> consumer) {
        // A new reader is cached only after use, since the cache may evict and close it at once.
        SplitScanner cached = readers.getIfPresent(file.path());
        SplitScanner reader = cached != null ? cached : new SplitScanner(target, plan, counts).sharing(deleteKeys);
        try {
            reader.start(LakeSplit.ofWholeFile(file), filter);
            for (ScanBatch batch = reader.next(); batch != null; batch = reader.next()) {
                VectorRow rows = new VectorRow(batch.columns());
                for (int i = 0; i < batch.size(); i++) {
                    consumer.accept(rows.at(i), batch.position(i));
                }
            }
        } finally {
            if (cached == null) {
                readers.put(file.path(), reader);
            }
        }
    }

    void closeAll() {
        readers.invalidateAll();
    }
}
