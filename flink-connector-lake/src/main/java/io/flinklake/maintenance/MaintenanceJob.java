package io.flinklake.maintenance;

import io.flinklake.write.sort.SortSpace;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.ExceptionUtils;

/** Runs numbered pieces of work as a parallel batch job, and waits for its end. */
final class MaintenanceJob {
    private MaintenanceJob() {}

    /**
     * Runs the job. The operator receives each number from 0 to {@code pieces - 1} once, and may sort in managed
     * memory.
     *
     * @param what a verb and its object, used in the job's name and in errors
     */
    static JobExecutionResult run(
            JobRunner jobs, String what, int pieces, OneInputStreamOperator<Long, Void> operator) {
        StreamExecutionEnvironment environment = jobs.newEnvironment();
        environment.setRuntimeMode(RuntimeExecutionMode.BATCH);
        environment.setParallelism(Math.min(pieces, jobs.parallelism()));
        String name = Character.toUpperCase(what.charAt(0)) + what.substring(1);
        DataStream<Void> done =
                environment.fromSequence(0, pieces - 1L).transform(name, BasicTypeInfo.VOID_TYPE_INFO, operator);
        SortSpace.reserveFor(done.getTransformation());
        done.sinkTo(new DiscardingSink<>());
        StreamGraph graph = environment.getStreamGraph();
        graph.setJobName(name);

        JobClient job = null;
        try {
            job = jobs.submit(graph);
            return job.getJobExecutionResult().get();
        } catch (Exception e) {
            if (job != null) {
                var unused = job.cancel();
            }
            ExceptionUtils.checkInterrupted(e);
            throw new TableException("Cannot " + what, e);
        }
    }
}
