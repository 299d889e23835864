package io.flinklake.maintenance;

import java.util.Map;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.config.ExecutionConfigOptions;

/** Submits a maintenance job to the cluster that runs the session's own jobs. */
public interface JobRunner {
    int parallelism();

    /** A new, empty environment with the session's settings. */
    StreamExecutionEnvironment newEnvironment();

    JobClient submit(StreamGraph job) throws Exception;

    /** A session's settings, without those that are about its streaming jobs. */
    static Configuration forBatch(Map<String, String> session) {
        Configuration settings = Configuration.fromMap(session);
        settings.removeConfig(CheckpointingOptions.CHECKPOINTING_INTERVAL);
        settings.removeConfig(StateRecoveryOptions.SAVEPOINT_PATH);
        return settings;
    }

    static int parallelismOf(ReadableConfig session) {
        int forTables = session.get(ExecutionConfigOptions.TABLE_EXEC_RESOURCE_DEFAULT_PARALLELISM);
        return Math.max(1, forTables > 0 ? forTables : session.get(CoreOptions.DEFAULT_PARALLELISM));
    }
}
