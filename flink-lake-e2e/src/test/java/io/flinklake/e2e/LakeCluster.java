package io.flinklake.e2e;

import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The one cluster that all test classes of a JVM share: {@code @ExtendWith(LakeCluster.class)}. Every Flink
 * environment made afterwards submits to it directly, without REST. Jobs that a test leaves running are cancelled.
 */
public final class LakeCluster implements BeforeAllCallback, AfterEachCallback {
    /** The metrics of every job, ended ones too. */
    private static final InMemoryReporter METRICS = InMemoryReporter.createWithRetainedMetrics();

    private static MiniCluster cluster;

    /** The running cluster, started on first use. It ends with the JVM. */
    public static synchronized MiniCluster get() {
        if (cluster == null) {
            try {
                cluster = EmbeddedCluster.start(8, "2g", METRICS.addToConfiguration(new Configuration()));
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
        METRICS.findGroups("lake").stream()
                .filter(group -> jobId.equals(group.getAllVariables().get("<job_id>")))
                .forEach(group -> METRICS.getMetricsByGroup(group)
                        .forEach((name, metric) -> counts.merge(name, ((Counter) metric).getCount(), Long::sum)));
        return counts;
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
    }
}
