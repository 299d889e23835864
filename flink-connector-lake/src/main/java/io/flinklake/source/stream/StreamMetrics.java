package io.flinklake.source.stream;

import java.util.List;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Snapshot;

/** The progress metrics of a stream. The enumerator's thread writes them, and any thread may read them. */
final class StreamMetrics {
    private volatile double backfillProgress;
    private volatile List<Snapshot> behind = List.of();

    void register(MetricGroup parent) {
        MetricGroup group = parent.addGroup("lake");
        group.gauge("backfillProgress", () -> backfillProgress);
        group.gauge("snapshotLag", () -> behind.size());
        group.gauge("timeLagMs", this::timeLag);
    }

    /**
     * Updates the gauges.
     *
     * @param backfilled the fraction of the backfill that is done
     * @param waiting the commits that have not been emitted in full, oldest first
     */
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
