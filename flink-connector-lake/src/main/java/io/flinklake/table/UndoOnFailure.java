package io.flinklake.table;

import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.JobListener;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs an action in the client if a job fails or cannot be submitted. We avoid Flink's own hook for the end of a CREATE
 * TABLE AS: it needs our jar on the job manager's class path, and an option that affects other connectors too.
 */
final class UndoOnFailure implements JobListener {
    private static final Logger LOG = LoggerFactory.getLogger(UndoOnFailure.class);

    private final Runnable undo;
    private final AtomicBoolean submitted = new AtomicBoolean();

    private UndoOnFailure(Runnable undo) {
        this.undo = undo;
    }

    static void watchNextJob(StreamExecutionEnvironment environment, Runnable undo) {
        submitterBehind(environment).registerJobListener(new UndoOnFailure(undo));
    }

    /**
     * Unwraps the environment that submits jobs. The streaming planner gives a sink only a wrapper, which never does.
     */
    private static StreamExecutionEnvironment submitterBehind(StreamExecutionEnvironment environment) {
        try {
            Field wrapped = environment.getClass().getDeclaredField("realExecEnv");
            wrapped.setAccessible(true);
            return (StreamExecutionEnvironment) wrapped.get(environment);
        } catch (ReflectiveOperationException e) {
            return environment;
        }
    }

    @Override
    public void onJobSubmitted(@Nullable JobClient job, @Nullable Throwable refusal) {
        if (submitted.getAndSet(true)) {
            return;
        }
        if (job == null) {
            undo.run();
            return;
        }
        try {
            var unused = job.getJobExecutionResult().whenComplete((result, failure) -> {
                // Any other exception means that the cluster is unreachable, and the job may still be running.
                if (ExceptionUtils.findThrowable(failure, JobExecutionException.class)
                        .filter(end -> !(end instanceof JobCancellationException))
                        .isPresent()) {
                    undo.run();
                }
            });
        } catch (RuntimeException e) {
            LOG.debug(
                    "Cannot watch job {}, as for one that was submitted through the web interface", job.getJobID(), e);
        }
    }

    @Override
    public void onJobExecuted(@Nullable JobExecutionResult result, @Nullable Throwable failure) {}
}
