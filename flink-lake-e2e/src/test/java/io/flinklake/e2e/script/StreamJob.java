package io.flinklake.e2e.script;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import java.nio.file.Path;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.table.api.TableResult;

/** A streaming job on the shared cluster. */
public record StreamJob(JobClient client) {
    public static StreamJob of(TableResult started) {
        return new StreamJob(started.getJobClient().orElseThrow());
    }

    /** Throws the job's failure, if it has failed. */
    public void checkNotFailed() {
        if (client.getJobStatus().join() == JobStatus.FAILED) {
            client.getJobExecutionResult().join();
        }
    }

    /** Flink refuses a checkpoint or a savepoint until every task has started. */
    public void awaitRunning() {
        Eventually.holds(() -> {
            checkNotFailed();
            assertThat(LakeCluster.get()
                            .getExecutionGraph(client.getJobID())
                            .get()
                            .getAllExecutionVertices())
                    .isNotEmpty()
                    .extracting(task -> task.getExecutionState())
                    .isSubsetOf(ExecutionState.RUNNING, ExecutionState.FINISHED);
        });
    }

    /** Takes a checkpoint now. If the job fails meanwhile, {@link #checkNotFailed} tells why. */
    public void checkpoint() {
        LakeCluster.get()
                .triggerCheckpoint(client.getJobID())
                .exceptionally(failure -> null)
                .join();
    }

    /** Returns the savepoint's path. */
    public String stopWithSavepoint(Path folder) {
        awaitRunning();
        String savepoint = client.stopWithSavepoint(false, folder.toUri().toString(), SavepointFormatType.CANONICAL)
                .join();
        awaitEnd();
        return savepoint;
    }

    public void cancel() {
        // Cancelling fails if the job has ended by itself, which is as good.
        client.cancel().exceptionally(ended -> null).join();
        awaitEnd();
    }

    private void awaitEnd() {
        client.getJobExecutionResult().exceptionally(failure -> null).join();
    }
}
