package io.flinklake.benchmark.merge;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.Tables;
import io.flinklake.benchmark.Workspace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.FileUtils;

/** One contender's table {@code t} with one merge engine, in a folder of its own. */
record MergedTable(Contender contender, MergeCase engine, MergeRows data, Path folder, Options options) {
    private static final int SCANS = 5;
    private static final Duration SCAN_LIMIT = Duration.ofMinutes(5);

    void load() throws Exception {
        FileUtils.deleteDirectory(folder.toFile());
        Files.createDirectories(folder);
        StreamExecutionEnvironment environment = environment(Map.of("execution.runtime-mode", "batch"));
        StreamTableEnvironment session = session(environment);
        session.createTemporaryView(
                "loaded", environment.fromSequence(0, data.rows() - 1).map(data::row, MergeRows.TYPE));
        session.executeSql("INSERT INTO t SELECT * FROM loaded");
    }

    /** Streams the changes into the table as fast as it takes them, and returns the seconds until the job has ended. */
    double write() throws Exception {
        String interval = options.streaming().checkpointInterval().toMillis() + " ms";
        StreamExecutionEnvironment environment = environment(Map.of(
                "execution.checkpointing.interval",
                interval,
                "execution.checkpointing.min-pause",
                interval,
                // Flink goes on deleting checkpoints after the job has ended, so they stay out of the table's folder.
                "execution.checkpointing.dir",
                "file:" + folder.resolveSibling("checkpoints")));
        StreamTableEnvironment session = session(environment);
        // One source subtask keeps the changes of each key in order.
        session.createTemporaryView(
                "changes",
                environment
                        .fromSequence(data.rows(), data.rows() + data.changes() - 1)
                        .setParallelism(1)
                        .map(data::row, MergeRows.TYPE)
                        .setParallelism(1));
        Jobs.settle();
        long start = System.nanoTime();
        session.executeSql("INSERT INTO t %s SELECT * FROM changes"
                .formatted(Tables.hint(Map.of("sink.parallelism", String.valueOf(options.parallelism())))));
        return (System.nanoTime() - start) / 1e9;
    }

    /** Aggregates the table several times and checks each answer. Returns the median of the seconds. */
    double scan(Answer expected) throws Exception {
        Workspace.dropHadoopChecksums(folder);
        StreamTableEnvironment session = session(environment(Map.of("execution.runtime-mode", "batch")));
        Jobs.settle();
        List<Double> seconds = new ArrayList<>();
        for (int run = 0; run < SCANS; run++) {
            long start = System.nanoTime();
            Answer answer = Jobs.query(session, MergeRows.TOTALS, SCAN_LIMIT).orElseThrow();
            seconds.add((System.nanoTime() - start) / 1e9);
            if (!answer.agreesWith(expected)) {
                throw new IllegalStateException("Wrong answer of %s for %s: %s, but expected %s"
                        .formatted(contender.title(), engine.name(), answer, expected));
            }
        }
        return new Samples(seconds).median();
    }

    private StreamTableEnvironment session(StreamExecutionEnvironment environment) {
        StreamTableEnvironment session = StreamTableEnvironment.create(environment);
        Tables.configure(session, options);
        Tables.useCatalogOf(session, contender, folder);
        Map<String, String> table = new HashMap<>(Tables.tableOptions(contender, folder.resolve("t")));
        table.putAll(Tables.changeOptions(contender, String.valueOf(options.parallelism())));
        table.putAll(engine.options());
        if (contender.isPaimon()) {
            table.put("changelog-producer", "lookup");
        }
        session.executeSql("CREATE TABLE IF NOT EXISTS t (%s, PRIMARY KEY (id) NOT ENFORCED) %s"
                .formatted(MergeRows.COLUMNS, Tables.with(table)));
        return session;
    }

    private StreamExecutionEnvironment environment(Map<String, String> settings) {
        Configuration all = Configuration.fromMap(settings);
        all.setString("parallelism.default", String.valueOf(options.parallelism()));
        all.setString("pipeline.object-reuse", "true");
        return StreamExecutionEnvironment.getExecutionEnvironment(all);
    }
}
