package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.Tables;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjDoubleConsumer;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * A streaming job that upserts the same number of rows in each checkpoint. The next rows follow as soon as a checkpoint
 * has completed, so its commit overlaps them.
 */
final class UpsertJob {
    private static final long POLL_MS = 50;

    private final MiniCluster cluster;
    private final KeyedTable table;
    private final JobClient job;
    private int checkpoints;

    private UpsertJob(MiniCluster cluster, KeyedTable table) {
        this.cluster = cluster;
        this.table = table;
        StreamExecutionEnvironment environment = table.environment(Map.of(
                "execution.checkpointing.interval",
                "1000 d",
                "execution.checkpointing.min-pause",
                "0 ms",
                "execution.checkpointing.dir",
                "file:" + table.folder().resolve("checkpoints"),
                // Iceberg's converter keeps an index of all keys in Flink's state, which would not fit on the heap.
                "state.backend.type",
                table.contender().isIceberg() ? "rocksdb" : "hashmap",
                "restart-strategy.type",
                "fixed-delay",
                "restart-strategy.fixed-delay.attempts",
                "2",
                "restart-strategy.fixed-delay.delay",
                "0 ms"));
        StreamTableEnvironment session = table.session(environment);
        if (table.contender().isIceberg()) {
            session.getConfig()
                    .set("table.exec.iceberg.use-v2-sink", "true")
                    .set("flink-maintenance.convert-equality-deletes.enabled", "true");
        }
        KeyedRows data = table.data();
        session.createTemporaryView(
                "upserts",
                environment
                        .fromSource(new PacedSource(), WatermarkStrategy.noWatermarks(), "numbers", Types.LONG)
                        .setParallelism(1)
                        .map(data::upsert, data.type())
                        .setParallelism(1));
        String writers = table.contender().isIceberg() ? "write-parallelism" : "sink.parallelism";
        PacedSource.reset();
        this.job = session.executeSql("INSERT INTO t %s SELECT * FROM upserts"
                        .formatted(Tables.hint(Map.of(writers, String.valueOf(table.parallelism())))))
                .getJobClient()
                .orElseThrow();
    }

    /**
     * Runs some checkpoints, and one more after a restart. Past the time limit it runs fewer, but at least two.
     *
     * @return the number of upserts
     */
    static long measure(
            MiniCluster cluster, KeyedTable table, int checkpoints, Duration limit, ObjDoubleConsumer<Figure> figures)
            throws Exception {
        Jobs.settle();
        UpsertJob upserts = new UpsertJob(cluster, table);
        try {
            upserts.measureRate(checkpoints, limit, figures);
            upserts.measureRecovery(figures);
            // Iceberg converts its equality deletes in the background, and commits the result with a checkpoint.
            for (int i = 0; table.contender().isIceberg() && i < 3; i++) {
                Jobs.settle();
                upserts.checkpoint();
            }
        } finally {
            Jobs.stop(upserts.job);
        }
        return (long) upserts.checkpoints * KeyedRows.UPSERTS_PER_CHECKPOINT;
    }

    private void measureRate(int wanted, Duration limit, ObjDoubleConsumer<Figure> figures) throws Exception {
        awaitRunning(0);
        long start = System.currentTimeMillis();
        List<Long> emitted = new ArrayList<>();
        while (checkpoints < 2 || (checkpoints < wanted && System.currentTimeMillis() - start < limit.toMillis())) {
            emitted.add(upsert());
        }
        List<Long> visible = awaitCommits();
        int half = checkpoints / 2;
        long end = visible.get(checkpoints - 1);
        figures.accept(Figure.UPSERTS, rate(checkpoints, end - start));
        figures.accept(Figure.WARM_UPSERTS, rate(checkpoints - half, end - visible.get(half - 1)));
        List<Double> delays = IntStream.range(0, checkpoints)
                .mapToObj(i -> (visible.get(i) - emitted.get(i)) / 1e3)
                .toList();
        figures.accept(Figure.VISIBLE, new Samples(delays).median());
    }

    private void measureRecovery(ObjDoubleConsumer<Figure> figures) throws Exception {
        Jobs.settle();
        // Otherwise the restored state would hold the last commit again, and Paimon might restart a second time.
        checkpoint();
        long start = System.currentTimeMillis();
        PacedSource.fail();
        awaitRunning(1);
        upsert();
        figures.accept(Figure.RECOVERY, (awaitCommits().get(checkpoints - 1) - start) / 1e3);
    }

    /** Emits one checkpoint's rows and takes it. Returns the time at which the last row left the source. */
    private long upsert() throws Exception {
        long from = (long) checkpoints++ * KeyedRows.UPSERTS_PER_CHECKPOINT;
        CompletableFuture.anyOf(
                        PacedSource.emit(from, from + KeyedRows.UPSERTS_PER_CHECKPOINT), job.getJobExecutionResult())
                .get();
        long emitted = System.currentTimeMillis();
        checkpoint();
        return emitted;
    }

    private void checkpoint() throws Exception {
        cluster.triggerCheckpoint(job.getJobID()).get();
    }

    /** Waits until all tasks run, after at least one of them has been restarted so many times. */
    private void awaitRunning(int restarts) throws Exception {
        while (true) {
            List<AccessExecutionVertex> tasks = new ArrayList<>();
            cluster.getExecutionGraph(job.getJobID())
                    .get()
                    .getAllExecutionVertices()
                    .forEach(tasks::add);
            if (tasks.stream().allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING)
                    && tasks.stream()
                            .anyMatch(task -> task.getCurrentExecutionAttempt().getAttemptNumber() >= restarts)) {
                return;
            }
            pause(POLL_MS / 10);
        }
    }

    private List<Long> awaitCommits() throws Exception {
        while (CommitLog.read(table).size() < checkpoints) {
            pause(POLL_MS);
        }
        // Paimon's checkpoint may have a second snapshot.
        Jobs.settle();
        List<Long> times = CommitLog.read(table);
        return times.size() < checkpoints ? awaitCommits() : times;
    }

    private void pause(long millis) throws Exception {
        if (job.getJobStatus().get().isGloballyTerminalState()) {
            job.getJobExecutionResult().get();
        }
        Thread.sleep(millis);
    }

    private static double rate(int checkpoints, long millis) {
        return 1e3 * checkpoints * KeyedRows.UPSERTS_PER_CHECKPOINT / (double) millis;
    }
}
