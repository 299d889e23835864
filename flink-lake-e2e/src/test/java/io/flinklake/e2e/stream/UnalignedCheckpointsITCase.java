package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamStatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A checkpoint that starts unaligned can overtake the splits that are on their way to a reader. */
class UnalignedCheckpointsITCase extends StreamCase {
    /** Time for a message to reach a task's queue. Were it too short, the test would pass without the race. */
    private static final Duration DELIVERY = Duration.ofMillis(700);

    private static final String COLUMNS = "(id BIGINT)";

    private final StreamExecutionEnvironment streams =
            StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(Map.of(
                    "parallelism.default", "1",
                    "execution.checkpointing.interval", "100 d",
                    "restart-strategy.type", "fixed-delay",
                    "restart-strategy.fixed-delay.delay", "10 ms")));

    /** Shares the reader's thread. On request it holds that thread after a checkpoint, or fails on a row. */
    private static final class Obstacle implements MapFunction<Row, Long>, CheckpointListener {
        static final AtomicReference<CountDownLatch> HOLD = new AtomicReference<>();
        static final AtomicBoolean FAIL = new AtomicBoolean();

        @Override
        public Long map(Row row) {
            if (row.getField(0).equals(3L) && FAIL.getAndSet(false)) {
                throw new IllegalStateException("a planned failure");
            }
            return row.getFieldAs(0);
        }

        @Override
        public void notifyCheckpointComplete(long checkpointId) throws InterruptedException {
            CountDownLatch hold = HOLD.getAndSet(null);
            if (hold != null) {
                hold.await();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void splitsThatWaitInAReadersQueueSurviveARestore(boolean enabledInSql) throws Exception {
        declare(COLUMNS, "append-only=true");
        sql.run("INSERT INTO t VALUES (1)");
        Path copy = path.resolveSibling("copied");
        StreamTableEnvironment tables = StreamTableEnvironment.create(streams);
        tables.executeSql("CREATE TABLE t %s %s".formatted(COLUMNS, with("scan.discovery-interval=20 ms")));
        tables.executeSql("CREATE TABLE copied %s %s".formatted(COLUMNS, with(copy)));
        if (enabledInSql) {
            tables.getConfig().set("execution.checkpointing.unaligned.enabled", "true");
        }
        StreamStatementSet insert = tables.createStatementSet();
        insert.addInsert(
                "copied",
                tables.fromDataStream(tables.toDataStream(tables.from("t")).map(new Obstacle())));
        insert.attachAsDataStream();
        streams.getCheckpointConfig().enableUnalignedCheckpoints();
        JobClient job = streams.executeAsync();
        awaitCheckpointed(job, copy, "1");

        CountDownLatch hold = new CountDownLatch(1);
        Obstacle.HOLD.set(hold);
        checkpoint(job.getJobID()).get();
        Eventually.holds(() -> assertThat(Obstacle.HOLD).hasNullValue());
        sql.run("INSERT INTO t VALUES (2)");
        Thread.sleep(DELIVERY.toMillis());
        CompletableFuture<String> racing = checkpoint(job.getJobID());
        Thread.sleep(DELIVERY.toMillis());
        hold.countDown();
        racing.get();

        Obstacle.FAIL.set(true);
        sql.run("INSERT INTO t VALUES (3)");
        Eventually.holds(() -> assertThat(Obstacle.FAIL).isFalse());
        awaitCheckpointed(job, copy, "1", "2", "3");
    }

    @ParameterizedTest
    @CsvSource({", 0", "2 s, 2000"})
    void aSessionKeepsItsAlignedCheckpointTimeout(String timeout, long expectedMillis) throws Exception {
        declare(COLUMNS, "append-only=true");
        declareOther("copied", COLUMNS);
        sql.run("INSERT INTO t VALUES (1)");
        checkpointEvery("100 ms");
        streaming.set("execution.checkpointing.unaligned.enabled", "true");
        if (timeout != null) {
            streaming.set("execution.checkpointing.aligned-checkpoint-timeout", timeout);
        }

        assertTimeout(job("INSERT INTO copied SELECT * FROM t"), expectedMillis);
    }

    private static void assertTimeout(JobClient job, long expectedMillis) {
        Eventually.holds(() -> {
            var settings =
                    LakeCluster.get().getExecutionGraph(job.getJobID()).get().getCheckpointCoordinatorConfiguration();
            assertThat(settings).isNotNull();
            assertThat(settings.isUnalignedCheckpointsEnabled()).isTrue();
            assertThat(settings.getAlignedCheckpointTimeout()).isEqualTo(expectedMillis);
        });
    }

    /** Takes checkpoints until they have brought these rows into the table. One fails while the job restarts. */
    private static void awaitCheckpointed(JobClient job, Path table, String... rows) {
        Eventually.holds(() -> {
            checkpoint(job.getJobID()).exceptionally(declined -> null).get();
            assertHolds(job, table, List.of(rows));
        });
    }

    private static CompletableFuture<String> checkpoint(JobID job) {
        return LakeCluster.get().triggerCheckpoint(job);
    }
}
