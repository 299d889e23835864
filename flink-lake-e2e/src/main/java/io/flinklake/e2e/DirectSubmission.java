package io.flinklake.e2e;

import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.dag.Pipeline;
import org.apache.flink.client.deployment.executors.PipelineExecutorUtils;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.PipelineExecutor;
import org.apache.flink.core.execution.PipelineExecutorFactory;
import org.apache.flink.core.execution.PipelineExecutorServiceLoader;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterJobClient;
import org.apache.flink.runtime.minicluster.MiniClusterJobClient.JobFinalizationBehavior;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/**
 * Hands jobs to a cluster in this JVM by a method call. Flink's REST client polls with a growing delay, which blurs
 * timings, and the environment of its test utilities picks some job options at random.
 */
public final class DirectSubmission
        implements PipelineExecutorServiceLoader, PipelineExecutorFactory, PipelineExecutor {
    private static final String NAME = "direct";

    private final MiniCluster cluster;

    private DirectSubmission(MiniCluster cluster) {
        this.cluster = cluster;
    }

    /** Makes every Flink environment that is created from now on submit to the cluster. */
    public static void to(MiniCluster cluster) {
        Context.use(new DirectSubmission(cluster));
    }

    @Override
    public CompletableFuture<JobClient> execute(Pipeline pipeline, Configuration settings, ClassLoader loader)
            throws Exception {
        StreamGraph graph = PipelineExecutorUtils.getStreamGraph(pipeline, settings);
        graph.serializeUserDefinedInstances();
        return cluster.submitJob(graph)
                .thenApply(job ->
                        new MiniClusterJobClient(job.getJobID(), cluster, loader, JobFinalizationBehavior.NOTHING));
    }

    @Override
    public PipelineExecutorFactory getExecutorFactory(Configuration settings) {
        return this;
    }

    @Override
    public Stream<String> getExecutorNames() {
        return Stream.of(NAME);
    }

    @Override
    public String getName() {
        return NAME;
    }

    @Override
    public boolean isCompatibleWith(Configuration settings) {
        return true;
    }

    @Override
    public PipelineExecutor getExecutor(Configuration settings) {
        return this;
    }

    /** Only a subclass may set the factory of environments. */
    private static final class Context extends StreamExecutionEnvironment {
        static void use(PipelineExecutorServiceLoader executors) {
            initializeContextEnvironment(settings -> new StreamExecutionEnvironment(
                    executors,
                    new Configuration(settings).set(DeploymentOptions.TARGET, NAME),
                    Thread.currentThread().getContextClassLoader()));
        }
    }
}
