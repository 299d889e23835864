package io.flinklake.source.stream;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.format.DecodedSize;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.file.FileTask;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Tells whether a step changes more rows than the release operator should hold in its state. */
final class StepSize {
    /** The most that is held for every two readers. */
    private static final long MOST_ROWS = 100_000;

    private static final long MOST_BYTES = 32 << 20;

    private static final int FOOTER_THREADS = 8;

    private final StreamSpec spec;
    private final ScanCounts counts;

    /** By path. A file's rows are often changed by many commits. */
    private final Cache<String, DecodedSize> sizes =
            Caffeine.newBuilder().executor(Runnable::run).maximumSize(50_000).build();

    StepSize(StreamSpec spec, ScanCounts counts) {
        this.spec = spec;
        this.counts = counts;
    }

    boolean isTooLargeToHold(ChangeFeed.Planned planned, int readers) {
        if (spec.appendOnly() || planned.range().kind() != SnapshotRange.Kind.DIFFERENCE) {
            return false;
        }
        long scale = Math.max(1, readers / 2);
        return planned.changes().stream().mapToLong(FileChange::rows).sum() > MOST_ROWS * scale
                || (readsLongValues() && decodedBytes(planned.changes()) > MOST_BYTES * scale);
    }

    private boolean readsLongValues() {
        return spec.columnsRead().stream()
                .anyMatch(column -> !column.type().isAnyOf(LogicalTypeFamily.NUMERIC, LogicalTypeFamily.DATETIME)
                        && !column.type().is(LogicalTypeRoot.BOOLEAN));
    }

    /** Reads the files' footers, several at a time, because each may be a request to a remote store. */
    private long decodedBytes(List<FileChange> changes) {
        ExecutorService pool = Executors.newFixedThreadPool(FOOTER_THREADS);
        try {
            List<CompletableFuture<Long>> bytes = changes.stream()
                    .map(change -> CompletableFuture.supplyAsync(
                            () -> decodedBytes(change),
                            sizes.getIfPresent(change.file().path()) == null ? pool : Runnable::run))
                    .toList();
            return bytes.stream().mapToLong(CompletableFuture::join).sum();
        } finally {
            pool.shutdownNow();
        }
    }

    private long decodedBytes(FileChange change) {
        FileTask task = change.file();
        try {
            return sizes.get(task.path(), path -> {
                        try (ParquetFile file =
                                InputFileSource.open(spec.target().location().io(), path, task.length(), counts)) {
                            return DecodedSize.of(file.footer());
                        }
                    })
                    .ofRows(change.rows());
        } catch (RuntimeException e) {
            // The reader that gets this file reports what is wrong with it.
            return task.length();
        }
    }
}
