package io.flinklake.e2e;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The one cluster that all test classes of a JVM share: {@code @ExtendWith(LakeCluster.class)}. Every Flink
 * environment made afterwards submits to it directly, without REST. Jobs that a test leaves running are cancelled.
 */
public final class LakeCluster implements BeforeAllCallback, AfterEachCallback {
    private static MiniCluster cluster;
    private static int replacedTaskManagers;

    /** The running cluster, started on first use. It ends with the JVM. */
    public static synchronized MiniCluster get() {
        if (cluster == null) {
            try {
                cluster = EmbeddedCluster.start(
                        16,
                        "2g",
                        Configuration.fromMap(
                                Map.of("metrics.reporter.test.factory.class", TestMetrics.class.getName())));
            } catch (Exception e) {
                throw new IllegalStateException("Cannot start the test cluster", e);
            }
            DirectSubmission.to(cluster);
        }
        return cluster;
    }

    /** The counters of all lake scans in one job, added up by name. */
    public static Map<String, Long> scanCounts(String jobId) {
        Map<String, Long> counts = new TreeMap<>();
        lakeMetrics(jobId, (name, metric) -> {
            if (metric instanceof Counter counter) {
                counts.merge(name, counter.getCount(), Long::sum);
            }
        });
        return counts;
    }

    /** The gauges of a job that has one lake source or sink. */
    public static Map<String, Object> gauges(String jobId) {
        Map<String, Object> values = new TreeMap<>();
        lakeMetrics(jobId, (name, metric) -> {
            if (metric instanceof Gauge<?> gauge) {
                values.put(name, gauge.getValue());
            }
        });
        return values;
    }

    /** The values of one counter or gauge in all of a job's operators and subtasks. */
    public static LongStream values(String jobId, String wanted) {
        LongStream.Builder values = LongStream.builder();
        lakeMetrics(jobId, (name, metric) -> {
            if (name.equals(wanted)) {
                values.add(
                        metric instanceof Counter counter ? counter.getCount() : (Long) ((Gauge<?>) metric).getValue());
            }
        });
        return values.build();
    }

    /** The records that the operators with this in their names have taken, in their latest attempts. */
    public static long recordsInto(JobID job, String operator) {
        return TestMetrics.of(job.toString())
                .filter(named -> named.name().equals("numRecordsIn") && named.isOfALiveTask())
                .filter(named -> named.group()
                        .getAllVariables()
                        .getOrDefault("<operator_name>", "")
                        .contains(operator))
                .mapToLong(named -> ((Counter) named.metric()).getCount())
                .sum();
    }

    /** Kills the task manager with all its tasks, and starts another. */
    public static synchronized void replaceTaskManager() throws Exception {
        // The new one comes first, as Flink fails a restart at once while there is none.
        get().startTaskManager();
        get().terminateTaskManager(replacedTaskManagers++).get();
    }

    private static void lakeMetrics(String jobId, BiConsumer<String, Metric> visitor) {
        TestMetrics.of(jobId)
                .filter(TestMetrics.Named::isOurs)
                .forEach(named -> visitor.accept(named.name(), named.metric()));
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        get();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        for (var job : get().listJobs().get()) {
            if (!job.getJobState().isTerminalState()) {
                // Cancelling fails if the job has just ended by itself, which is as good.
                get().cancelJob(job.getJobId()).exceptionally(ended -> null).get();
                get().requestJobResult(job.getJobId()).get();
            }
        }
        TestMetrics.clear();
        // Flink's collect sink can take the task manager down if its job fails early. Later tests would wait for ever.
        if (get().requestClusterOverview().get().getNumTaskManagersConnected() == 0) {
            get().startTaskManager();
            replacedTaskManagers++;
        }
    }
}
