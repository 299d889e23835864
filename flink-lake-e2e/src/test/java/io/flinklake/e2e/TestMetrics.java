package io.flinklake.e2e;

import java.util.List;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** The metrics of one test's jobs, ended ones too. A gauge holds on to its operator, so they go when the test ends. */
public final class TestMetrics implements MetricReporter, MetricReporterFactory {
    record Named(String name, Metric metric, MetricGroup group) {
        boolean isOurs() {
            return List.of(group.getScopeComponents()).contains("lake");
        }

        boolean isOfALiveTask() {
            return !REMOVED.contains(metric);
        }
    }

    private static final Queue<Named> ADDED = new ConcurrentLinkedQueue<>();
    private static final Set<Metric> REMOVED = ConcurrentHashMap.newKeySet();

    static Stream<Named> of(String jobId) {
        return ADDED.stream()
                .filter(named -> jobId.equals(named.group().getAllVariables().get("<job_id>")));
    }

    public static void clear() {
        ADDED.clear();
        REMOVED.clear();
    }

    /** Drops the metrics of tasks that have ended, whose gauges would otherwise keep their operators on the heap. */
    public static void forgetEndedTasks() {
        Set<Metric> ended = Set.copyOf(REMOVED);
        ADDED.removeIf(named -> ended.contains(named.metric()));
        REMOVED.removeAll(ended);
    }

    @Override
    public MetricReporter createMetricReporter(Properties settings) {
        return this;
    }

    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        Named named = new Named(name, metric, group);
        if (named.isOurs() || name.equals("numRecordsIn")) {
            ADDED.add(named);
        }
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {
        if (new Named(name, metric, group).isOurs() || name.equals("numRecordsIn")) {
            REMOVED.add(metric);
        }
    }

    @Override
    public void open(MetricConfig settings) {}

    @Override
    public void close() {}
}
