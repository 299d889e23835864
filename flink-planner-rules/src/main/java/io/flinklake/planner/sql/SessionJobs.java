package io.flinklake.planner.sql;

import io.flinklake.maintenance.JobRunner;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.planner.delegation.PlannerBase;

/** Runs maintenance jobs through a session's own executor, as batch jobs whatever the session's mode. */
record SessionJobs(PlannerBase planner, Executor executor) implements JobRunner {
    @Override
    public int parallelism() {
        int forTables = planner.getTableConfig().get(ExecutionConfigOptions.TABLE_EXEC_RESOURCE_DEFAULT_PARALLELISM);
        return Math.max(1, forTables > 0 ? forTables : planner.getTableConfig().get(CoreOptions.DEFAULT_PARALLELISM));
    }

    @Override
    public StreamExecutionEnvironment newEnvironment() {
        Configuration settings =
                Configuration.fromMap(executor.getConfiguration().toMap());
        settings.addAll(planner.getTableConfig().getConfiguration());
        settings.removeConfig(CheckpointingOptions.CHECKPOINTING_INTERVAL);
        settings.removeConfig(StateRecoveryOptions.SAVEPOINT_PATH);
        return new StreamExecutionEnvironment(
                settings, planner.getFlinkContext().getClassLoader());
    }

    @Override
    @SuppressWarnings("deprecation") // The executor has no other way to take new settings.
    public JobClient submit(StreamGraph job) throws Exception {
        // As Flink does before each statement, so that SET has taken effect.
        planner.getExecEnv()
                .configure(
                        planner.getTableConfig().getConfiguration(),
                        planner.getFlinkContext().getClassLoader());
        return executor.executeAsync(job);
    }
}
