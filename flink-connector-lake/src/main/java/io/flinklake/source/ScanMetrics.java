package io.flinklake.source;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.io.ScanCounts;
import java.util.Map;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/** Shows {@link ScanCounts} as Flink metrics: {@code lake.filesRead}, {@code lake.pagesSkipped} and so on. */
public final class ScanMetrics {
    private static final Map<ScanCounts.Kind, String> NAMES = Map.of(
            ScanCounts.Kind.FILES_READ,
            "filesRead",
            ScanCounts.Kind.FILES_SKIPPED,
            "filesSkipped",
            ScanCounts.Kind.ROW_GROUPS_READ,
            "rowGroupsRead",
            ScanCounts.Kind.ROW_GROUPS_SKIPPED,
            "rowGroupsSkipped",
            ScanCounts.Kind.PAGES_READ,
            "pagesRead",
            ScanCounts.Kind.PAGES_SKIPPED,
            "pagesSkipped",
            ScanCounts.Kind.BYTES_READ,
            "bytesRead",
            ScanCounts.Kind.BYTES_SKIPPED,
            "bytesSkipped",
            ScanCounts.Kind.INDEX_FALLBACKS,
            "indexFallbacks",
            ScanCounts.Kind.DELETE_KEYS_LOADED,
            "deleteKeysLoaded");

    private ScanMetrics() {}

    public static void register(MetricGroup parent, ScanCounts counts, ScanCounts.Kind... kinds) {
        MetricGroup group = parent.addGroup("lake");
        for (ScanCounts.Kind kind : kinds) {
            group.counter(requireNonNull(NAMES.get(kind)), new View(counts, kind));
        }
    }

    private record View(ScanCounts counts, ScanCounts.Kind kind) implements Counter {
        @Override
        public void inc() {
            inc(1);
        }

        @Override
        public void inc(long amount) {
            counts.add(kind, amount);
        }

        @Override
        public void dec() {
            inc(-1);
        }

        @Override
        public void dec(long amount) {
            inc(-amount);
        }

        @Override
        public long getCount() {
            return counts.get(kind);
        }
    }
}
