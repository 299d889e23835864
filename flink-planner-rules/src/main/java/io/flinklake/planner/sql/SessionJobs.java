package io.flinklake.planner.sql;

import io.flinklake.maintenance.JobRunner;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.planner.delegation.PlannerBase;

/** Runs maintenance jobs through a session's own executor, as batch jobs whatever the session's mode. */
record SessionJobs(PlannerBase planner, Executor executor) implements JobRunner {
    @Override
    public int parallelism() {
        return JobRunner.parallelismOf(planner.getTableConfig());
    }

    @Override
    public StreamExecutionEnvironment newEnvironment() {
        Map<String, String> settings = new HashMap<>(executor.getConfiguration().toMap());
        settings.putAll(planner.getTableConfig().getConfiguration().toMap());
        return new StreamExecutionEnvironment(
                JobRunner.forBatch(settings), planner.getFlinkContext().getClassLoader());
    }

    @Override
    @SuppressWarnings("deprecation") // The executor has no other way to take new settings.
    public JobClient submit(StreamGraph job) throws Exception {
        // Apply the session's settings as Flink does before each statement, so that SET takes effect.
        planner.getExecEnv()
                .configure(
                        planner.getTableConfig().getConfiguration(),
                        planner.getFlinkContext().getClassLoader());
        return executor.executeAsync(job);
    }
}
