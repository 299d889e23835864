package io.flinklake.benchmark.stream;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/** A streaming session with checkpoints on one connector's table. */
public final class StreamEngine {
    /** Flink's managed memory for all writers together. A writer that buffers on the heap gets the same amount. */
    static final int WRITER_MEGABYTES = 1024;

    private final MiniCluster cluster;
    private final Contender contender;
    private final int parallelism;
    private final StreamExecutionEnvironment environment;
    private final StreamTableEnvironment session;

    /**
     * One job that wrote a stretch of the input.
     *
     * @param seconds from the SQL text to the job's end, which follows its last commit
     * @param checkpoints the seconds that each took, without the final one, which finds the writers flushed
     */
    record Written(long rows, double seconds, List<Double> checkpoints) {
        double rowsPerSecond() {
            return rows / seconds;
        }
    }

    public StreamEngine(MiniCluster cluster, Contender contender, Path folder, Options options) {
        this.cluster = cluster;
        this.contender = contender;
        this.parallelism = options.parallelism();
        String interval = options.streaming().checkpointInterval().toMillis() + " ms";
        this.environment = StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(Map.of(
                "execution.checkpointing.interval",
                interval,
                // Without a pause, a sink whose checkpoints outlast the interval would get almost no rows between them.
                "execution.checkpointing.min-pause",
                interval,
                "execution.checkpointing.dir",
                "file:" + folder.resolve("checkpoints"),
                "parallelism.default",
                String.valueOf(parallelism),
                "pipeline.object-reuse",
                "true",
                "restart-strategy.type",
                "none")));
        this.session = StreamTableEnvironment.create(environment);
        session.getConfig().set("table.exec.sink.upsert-materialize", "none");
        Tables.declare(session, contender, folder, StreamSuite.DATASETS, options);
    }

    Written upsert(Upserts.Stretch rows) throws Exception {
        return insert("events " + Tables.hint(writerOptions()), rows);
    }

    /** Runs the same job into a sink that discards its rows. This is the upper bound for any sink's rate. */
    Written discard(Upserts.Stretch rows) throws Exception {
        session.executeSql("CREATE TEMPORARY TABLE IF NOT EXISTS nowhere (%s) WITH ('connector' = 'blackhole')"
                .formatted(StreamSuite.DATASETS.get(0).columns()));
        return insert("nowhere", rows);
    }

    /** Starts a query whose rows go to the listener in the task that reads them, and not by way of a client. */
    public JobClient follow(String sql, MapFunction<Row, Row> listener) throws Exception {
        DataStream<Row> changes = session.toChangelogStream(session.sqlQuery(sql));
        int readers = changes.getParallelism();
        changes.map(listener, changes.getType())
                .setParallelism(readers)
                .sinkTo(new DiscardingSink<>())
                .setParallelism(readers);
        return environment.executeAsync();
    }

    public String explain(String sql) {
        return session.explainSql(sql);
    }

    private Written insert(String target, Upserts.Stretch rows) throws Exception {
        // A single task keeps the updates of a key in order. The datagen connector is not used, because it would
        // checkpoint every number that it has yet to emit.
        session.createTemporaryView(
                "upserts",
                environment
                        .fromSequence(rows.from(), rows.to() - 1)
                        .setParallelism(1)
                        .map(rows.input()::row, Upserts.TYPE)
                        .setParallelism(1));
        Jobs.settle();
        long start = System.nanoTime();
        JobClient job = session.executeSql("INSERT INTO %s SELECT * FROM upserts".formatted(target))
                .getJobClient()
                .orElseThrow();
        job.getJobExecutionResult().get();
        double seconds = (System.nanoTime() - start) / 1e9;
        session.dropTemporaryView("upserts");
        return new Written(rows.rows(), seconds, checkpoints(job));
    }

    private List<Double> checkpoints(JobClient job) throws Exception {
        List<AbstractCheckpointStats> newestFirst = cluster.getArchivedExecutionGraph(job.getJobID())
                .get()
                .getCheckpointStatsSnapshot()
                .getHistory()
                .getCheckpoints();
        return newestFirst.stream()
                .filter(checkpoint -> checkpoint.getStatus().isCompleted())
                .skip(1)
                .map(checkpoint -> checkpoint.getEndToEndDuration() / 1e3)
                .toList();
    }

    private Map<String, String> writerOptions() {
        String writers = String.valueOf(parallelism);
        return switch (contender) {
            case ICEBERG_UPSERT -> Map.of("write-parallelism", writers);
            case PAIMON_KEYED_VECTORS ->
                Map.of(
                        "sink.parallelism",
                        writers,
                        // This is Paimon's default. Rows in level 0 cannot be read, so each commit must wait for their
                        // compaction.
                        "lookup-wait",
                        "true",
                        "write-buffer-size",
                        WRITER_MEGABYTES / parallelism + " mb",
                        // Local scratch files, whose size is not measured.
                        "lookup.cache-spill-compression",
                        "none");
            default -> Map.of("sink.parallelism", writers);
        };
    }
}
