package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.retention.HistoryProgress.Mark;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.FileUtils;

/** One streaming query over the {@link History}, which waits to be given its input. */
final class RetentionJob implements AutoCloseable {
    private static final long GLANCE_MILLIS = 10;

    /** How the query sees the time column. */
    enum Time {
        ROWTIME("ts"),
        PLAIN("CAST(ts AS TIMESTAMP(3))");

        private final String expression;

        Time(String expression) {
            this.expression = expression;
        }
    }

    /**
     * The result of processing a range of the input.
     *
     * @param share the fraction of the range that was processed, which is less than 1 if the time ran out
     */
    record Leg(double rowsPerSecond, double share, Checksum output) {
        boolean stopped() {
            return share < 1;
        }
    }

    private final HistoryProgress progress = HistoryProgress.forNextJob();
    private final MiniCluster cluster;
    private final Path folder;
    private final Duration limit;
    private final JobClient job;
    private final CompletableFuture<?> ended;

    RetentionJob(
            MiniCluster cluster,
            RetentionShape shape,
            Time time,
            Contender contender,
            StateBackendKind backend,
            Options options) {
        this.cluster = cluster;
        this.folder = options.work().resolve("retention/job");
        this.limit = options.retention().limit();
        TableEnvironment session = TableEnvironment.create(EnvironmentSettings.newInstance()
                .withConfiguration(settings(contender, backend, options, folder))
                .build());
        session.loadModule(HistoryConnector.NAME, new HistoryConnector());
        session.executeSql("""
                CREATE TABLE history (%s, PRIMARY KEY (id) NOT ENFORCED, WATERMARK FOR ts AS SOURCE_WATERMARK())
                WITH ('connector' = '%s')""".formatted(History.COLUMNS, HistoryConnector.NAME));
        session.executeSql(
                "CREATE TEMPORARY VIEW t AS SELECT id, side, k, v, %s AS ts FROM history".formatted(time.expression));
        RetentionShape.HALVES.forEach(session::executeSql);
        this.job = session.sqlQuery(shape.query())
                .executeInsert(
                        TableDescriptor.forConnector(HistoryConnector.NAME).build())
                .getJobClient()
                .orElseThrow();
        this.ended = job.getJobExecutionResult();
    }

    /** Waits until start-up, and the compilations that it causes, are over. */
    void settle() throws InterruptedException, ExecutionException {
        while (!isRunning()) {
            glance();
        }
        Jobs.settle();
    }

    /** Lets the history go on to that step, and waits for its output or for the time limit. */
    Leg advanceTo(long steps) throws InterruptedException, ExecutionException {
        long from = progress.mark().steps();
        long start = System.nanoTime();
        progress.allow(steps);
        while (progress.mark().steps() < steps && System.nanoTime() - start < limit.toNanos()) {
            glance();
        }
        Mark mark = progress.mark();
        double done = (double) (mark.steps() - from);
        double rate = done == 0 ? 0 : done * History.CHANGES_PER_STEP * 1e9 / (double) (mark.nanos() - start);
        return new Leg(rate, done / (double) (steps - from), mark.output());
    }

    long savepointBytes() throws IOException, InterruptedException, ExecutionException {
        Path target = folder.resolve("savepoint");
        job.triggerSavepoint("file:" + target, SavepointFormatType.CANONICAL).get();
        try (Stream<Path> files = Files.walk(target)) {
            return files.map(Path::toFile)
                    .filter(File::isFile)
                    .mapToLong(File::length)
                    .sum();
        } finally {
            FileUtils.deleteDirectory(target.toFile());
        }
    }

    @Override
    public void close() {
        Jobs.stop(job);
        // A checkpoint that was under way may still be writing.
        FileUtils.deleteDirectoryQuietly(folder.toFile());
    }

    private boolean isRunning() throws InterruptedException, ExecutionException {
        var tasks = cluster.getArchivedExecutionGraph(job.getJobID()).get().getAllExecutionVertices();
        return tasks.iterator().hasNext()
                && StreamSupport.stream(tasks.spliterator(), false)
                        .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
    }

    /** Throws the job's failure, if it has failed. */
    private void glance() throws InterruptedException, ExecutionException {
        if (ended.isDone()) {
            ended.get();
            throw new IllegalStateException("Cannot measure: the job has ended before its input");
        }
        Thread.sleep(GLANCE_MILLIS);
    }

    private static Configuration settings(Contender contender, StateBackendKind backend, Options options, Path folder) {
        String interval = options.streaming().checkpointInterval().toMillis() + " ms";
        Configuration settings = new Configuration();
        settings.setString("lake.retention.enabled", String.valueOf(contender.isOurs()));
        settings.setString("lake.waterline.tables", "history");
        settings.setString("state.backend.type", backend.type());
        settings.setString("execution.checkpointing.interval", interval);
        settings.setString("execution.checkpointing.min-pause", interval);
        settings.setString("execution.checkpointing.incremental", "true");
        settings.setString("execution.checkpointing.dir", "file:" + folder.resolve("checkpoints"));
        // The last rows wait this long at each exchange. The default of 100 ms would show in a short run.
        settings.setString("execution.buffer-timeout.interval", "5 ms");
        settings.setString("parallelism.default", "1");
        settings.setString("pipeline.object-reuse", "true");
        settings.setString("restart-strategy.type", "none");
        return settings;
    }
}
