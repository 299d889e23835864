package io.flinklake.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;

/** Changes tables in the batch session {@code sql}, and runs streams on the same tables in {@code streaming}. */
public abstract class StreamCase extends TableCase {
    protected static final String KEYED = "(id BIGINT, v STRING, PRIMARY KEY (id) NOT ENFORCED)";

    protected final Sql streaming = Sql.streaming();

    @Override
    protected void declareAs(String name, String definition, String... options) {
        declareAt(path, name, definition, options);
    }

    protected void declareAt(Path table, String name, String definition, String... options) {
        String[] quick = Stream.concat(Stream.of("scan.discovery-interval=20 ms"), Stream.of(options))
                .toArray(String[]::new);
        for (Sql session : List.of(sql, streaming)) {
            session.run("DROP TABLE IF EXISTS %s", name);
            session.run("CREATE TABLE %s %s %s", name, definition, with(table, quick));
        }
    }

    /** Declares a second table beside {@code t}. */
    protected Path declareOther(String name, String definition, String... options) {
        declareAt(path.resolveSibling(name), name, definition, options);
        return path.resolveSibling(name);
    }

    /** Declares {@code numbers}, whose column {@code n} counts from 0. */
    protected void numbers(int count) {
        Path file = path.resolveSibling("numbers.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT range AS n FROM range(%s)) TO '%s'", count, file);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        declareAt(file, "numbers", "(n BIGINT)");
    }

    protected void checkpointEvery(String interval) {
        streaming
                .set("execution.checkpointing.interval", interval)
                .set(
                        "execution.checkpointing.dir",
                        path.resolveSibling("checkpoints").toUri().toString());
    }

    /** A long interval is not enough: Flink 2.3 waits only for the minimum pause before its first checkpoint. */
    protected void checkpointOnlyOnRequest() {
        checkpointEvery("1 h");
        streaming.set("execution.checkpointing.min-pause", "1 h");
    }

    protected LiveQuery stream(String query, Object... arguments) {
        return new LiveQuery(streaming.environment().executeSql(query.formatted(arguments)));
    }

    protected JobClient job(String insert) {
        return streaming.environment().executeSql(insert).getJobClient().orElseThrow();
    }

    protected List<String> batch(String query) {
        return DuckDb.asRows(sql.collect(query));
    }

    /** Waits until Iceberg's reader finds these rows in a table that a job writes. */
    protected static void awaitTable(JobClient job, Path table, List<String> expected) {
        Eventually.holds(() -> assertHolds(job, table, expected));
    }

    protected static void assertHolds(JobClient job, Path table, List<String> expected) throws Exception {
        if (job.getJobStatus().get() == JobStatus.FAILED) {
            job.getJobExecutionResult().get();
        }
        assertThat(table.resolve("metadata/version-hint.text")).exists();
        assertThat(IcebergTable.load(table).rows())
                .isEqualTo(expected.stream().sorted().toList());
    }

    /** Stops the job; the next one starts from its savepoint. */
    protected String stop(JobClient job) throws Exception {
        awaitRunning(job);
        return restoreFrom(job.stopWithSavepoint(false, savepoints(), SavepointFormatType.CANONICAL)
                .get());
    }

    /** Kills the task manager, and waits until the job has noticed. */
    protected static void failOver(JobClient job) throws Exception {
        awaitRunning(job);
        long before = restartedAt(job);
        LakeCluster.replaceTaskManager();
        Eventually.holds(() -> assertThat(restartedAt(job)).isGreaterThan(before));
    }

    private static long restartedAt(JobClient job) throws Exception {
        return LakeCluster.get().getExecutionGraph(job.getJobID()).get().getStatusTimestamp(JobStatus.RESTARTING);
    }

    protected String restoreFrom(String savepoint) {
        streaming.set("execution.state-recovery.path", savepoint);
        return savepoint;
    }

    protected String savepoints() {
        return path.resolveSibling("savepoints").toUri().toString();
    }

    protected static void awaitRunning(JobClient job) {
        Eventually.holds(() -> {
            var graph = LakeCluster.get().getExecutionGraph(job.getJobID()).get();
            if (graph.getState() == JobStatus.FAILED) {
                job.getJobExecutionResult().get();
            }
            assertThat(graph.getAllExecutionVertices())
                    .isNotEmpty()
                    .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
        });
    }

    protected static void awaitFailure(JobClient job, String... phrases) {
        Throwable failure = catchThrowable(() -> job.getJobExecutionResult().get(90, TimeUnit.SECONDS));
        for (String phrase : phrases) {
            assertThat(failure).hasStackTraceContaining(phrase);
        }
    }

    protected long snapshotId() {
        return iceberg().table().currentSnapshot().snapshotId();
    }
}
