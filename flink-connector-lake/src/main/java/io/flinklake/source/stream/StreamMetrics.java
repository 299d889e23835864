package io.flinklake.source.stream;

import java.util.List;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Snapshot;

/** How far a stream has come. The enumerator's thread writes it, and any may read it. */
final class StreamMetrics {
    private volatile double backfillProgress;
    private volatile List<Snapshot> behind = List.of();

    void register(MetricGroup parent) {
        MetricGroup group = parent.addGroup("lake");
        group.gauge("backfillProgress", () -> backfillProgress);
        group.gauge("snapshotLag", () -> behind.size());
        group.gauge("timeLagMs", this::timeLag);
    }

    /** @param waiting the commits that have not been emitted in full, oldest first */
    void update(double backfilled, List<Snapshot> waiting) {
        backfillProgress = backfilled;
        behind = waiting;
    }

    private long timeLag() {
        List<Snapshot> waiting = behind;
        return waiting.isEmpty()
                ? 0
                : Math.max(0, System.currentTimeMillis() - waiting.get(0).timestampMillis());
    }
}
