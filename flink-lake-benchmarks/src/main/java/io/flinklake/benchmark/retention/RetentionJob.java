package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/** One streaming query over a {@link LakeFeed}, or over the {@link History}, for whose steps it waits. */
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

    /** A measurement with one kind of time column. */
    interface Attempt {
        void with(Time time) throws IOException, InterruptedException, ExecutionException;
    }

    private final HistoryProgress progress = HistoryProgress.forNextJob();

    private final Path folder;

    private final JobClient job;
    private final CompletableFuture<?> ended;

    RetentionJob(
            @Nullable LakeFeed feed,
            RetentionShape shape,
            Time time,
            Contender contender,
            StateBackendKind backend,
            Options options)
            throws IOException {
        this.folder = options.work().resolve("retention/job");

        TableEnvironment session = TableEnvironment.create(EnvironmentSettings.newInstance()
                .withConfiguration(settings(contender, backend, options, folder))
                .build());
        session.loadModule(HistoryConnector.NAME, new HistoryConnector(feed == null));
        if (feed != null) {
            feed.declareIn(session);
        } else {
            session.getConfig().set("lake.waterline.tables", "history");
            session.executeSql("""
                CREATE TABLE history (%s, PRIMARY KEY (id) NOT ENFORCED, WATERMARK FOR ts AS SOURCE_WATERMARK())
                WITH ('connector' = '%s')""".formatted(History.COLUMNS, HistoryConnector.NAME));
        }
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

    /**
     * Tries each kind of time column until one works, and returns whether one did. A peer's failure is noted, and one of our
     * own ends the benchmark.
     */
    static boolean attempt(RetentionShape shape, Contender contender, Set<String> notes, Attempt attempt)
            throws IOException, InterruptedException {
        for (Time time : Time.values()) {
            try {
                attempt.with(time);
                return true;
            } catch (TableException | ValidationException | ExecutionException e) {
                if (contender.isOurs()) {
                    throw new IllegalStateException("Cannot measure " + shape.name(), e);
                }
                Throwable cause = e;
                while (cause.getCause() != null) {
                    cause = cause.getCause();
                }
                String reason = Objects.toString(cause.getMessage(), cause.toString())
                        .lines()
                        .findFirst()
                        .orElse("")
                        .replaceFirst(" which is produced by .*", "");
                notes.add("%s: %s fails %s: `%s`"
                        .formatted(
                                shape.title(),
                                contender.title(),
                                time == Time.ROWTIME
                                        ? "on the rowtime attribute, and so gets a plain TIMESTAMP"
                                        : "on a plain TIMESTAMP too, where its figure is missing",
                                reason.replace('`', '\'')));
            }
        }
        return false;
    }

    /** Lets the history go on to that step, and waits for its output. */
    void advanceTo(long steps) throws InterruptedException, ExecutionException {
        progress.allow(steps);
        while (History.stepsBefore(progress.mark().watermark()) < steps) {
            glance();
        }
    }

    /** Waits for a watermark, and returns the time that the job has taken to reach it. */
    double secondsUntil(long watermark) throws InterruptedException, ExecutionException {
        while (progress.mark().watermark() < watermark) {
            glance();
        }
        return progress.mark().nanos() / 1e9;
    }

    void check(Checksum answer) throws ExecutionException {
        if (!answer.equals(progress.mark().output())) {
            throw new ExecutionException(new IllegalStateException("wrong answer: %s, but DuckDB has %s"
                    .formatted(progress.mark().output(), answer)));
        }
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
