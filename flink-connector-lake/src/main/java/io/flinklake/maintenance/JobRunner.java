package io.flinklake.maintenance;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** Submits a maintenance job where the session's own jobs go. */
public interface JobRunner {
    int parallelism();

    /** A new, empty environment with the session's settings. */
    StreamExecutionEnvironment newEnvironment();

    JobClient submit(StreamGraph job) throws Exception;
}
