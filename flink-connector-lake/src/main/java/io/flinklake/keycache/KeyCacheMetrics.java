package io.flinklake.keycache;

import java.util.concurrent.TimeUnit;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.SimpleCounter;

/** The metrics of one subtask's key cache. */
public final class KeyCacheMetrics {
    private final Counter hits = new SimpleCounter();
    private final Counter misses = new SimpleCounter();
    private volatile long refreshedAt = System.nanoTime();

    public void register(MetricGroup group, KeyCache cache) {
        group.counter("keyCacheHits", hits);
        group.counter("keyCacheMisses", misses);
        group.gauge("keyCacheBytes", cache::bytes);
        group.gauge("keyCacheAgeMs", () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - refreshedAt));
    }

    /** Counts keys that were looked up without reading a data file. */
    public void hit(long keys) {
        hits.inc(keys);
    }

    /** Counts keys for which a data file was read. */
    public void missed(long keys) {
        misses.inc(keys);
    }

    /** Notes that the cache reflects all commits before a time of {@link System#nanoTime}. */
    public void refreshedAt(long nanos) {
        refreshedAt = nanos;
    }
}
