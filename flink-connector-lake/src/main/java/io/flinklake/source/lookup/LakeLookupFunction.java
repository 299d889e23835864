package io.flinklake.source.lookup;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.SplitScanner;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.StreamBrokenException;
import io.flinklake.scan.deletes.EqualityDeletes;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.ScanMetrics;
import io.flinklake.vector.VectorRow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Looks a key up by a pruned scan. The files that were used last stay open, with their footers and deletes. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class LakeLookupFunction extends LookupFunction {
    private static final long serialVersionUID = 1L;
    private static final int OPEN_FILES = 32;

    private final LookupSpec spec;
    private final int retries;
    private transient LookupFiles view;
    private transient ScanCounts counts;
    private transient EqualityDeletes deleteKeys;
    private transient Cache<String, SplitScanner> readers;
    private transient RowDataSerializer serializer;
    private transient long refreshedAt;

    public LakeLookupFunction(LookupSpec spec, int retries) {
        this.spec = spec;
        this.retries = retries;
    }

    @Override
    public void open(FunctionContext context) {
        counts = new ScanCounts();
        deleteKeys = new EqualityDeletes();
        ScanMetrics.register(context.getMetricGroup(), counts, ScanCounts.Kind.values());
        readers = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumSize(OPEN_FILES)
                .removalListener((@Nullable String path, @Nullable SplitScanner reader, RemovalCause cause) ->
                        requireNonNull(reader).close())
                .build();
        serializer = new RowDataSerializer(spec.scan().producedTypes().toArray(LogicalType[]::new));
        view = LookupFiles.of(spec, counts);
        refreshedAt = System.nanoTime();
    }

    @Override
    public Collection<RowData> lookup(RowData keyRow) {
        LookupKey key = new LookupKey(spec, (GenericRowData) keyRow);
        for (int attempt = 0; ; attempt++) {
            try {
                Duration interval = spec.refreshInterval();
                // Refresh on a retry too: the failure may mean that the files were compacted away.
                if (interval != null && (attempt > 0 || System.nanoTime() - refreshedAt >= interval.toNanos())) {
                    refresh();
                }
                return find(key);
            } catch (RuntimeException e) {
                if (attempt >= retries || e instanceof StreamBrokenException) {
                    throw e;
                }
                readers.invalidateAll();
            }
        }
    }

    @Override
    public void close() {
        if (view != null) {
            view.close();
            readers.invalidateAll();
            deleteKeys.close();
        }
    }

    @SuppressWarnings("ReferenceEquality") // LookupFiles creates a new scan object exactly when the schema changes.
    private void refresh() {
        ScanTarget before = view.target();
        view.refresh();
        refreshedAt = System.nanoTime();
        if (view.target() != before) {
            readers.invalidateAll();
        }
    }

    private List<RowData> find(LookupKey key) {
        Filter filter = Filter.and(List.of(spec.scan().filter(), key.filter()));
        List<RowData> found = new ArrayList<>();
        for (FileTask file : view.plan(filter)) {
            // A new reader is cached only after use, since the cache may evict and close it at once.
            SplitScanner cached = readers.getIfPresent(file.path());
            SplitScanner reader =
                    cached != null ? cached : new SplitScanner(view.target(), spec.scan(), counts).sharing(deleteKeys);
            try {
                reader.start(LakeSplit.ofWholeFile(file), filter);
                for (ScanBatch batch = reader.next(); batch != null; batch = reader.next()) {
                    VectorRow rows = new VectorRow(batch.columns());
                    for (int i = 0; i < batch.size(); i++) {
                        if (key.matches(rows.at(i))) {
                            found.add(serializer.toBinaryRow(rows).copy());
                        }
                    }
                }
            } finally {
                if (cached == null) {
                    readers.put(file.path(), reader);
                }
            }
        }
        return found;
    }
}
