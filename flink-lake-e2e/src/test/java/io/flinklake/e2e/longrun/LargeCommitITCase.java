package io.flinklake.e2e.longrun;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Commits that change more rows than a stream holds in its state. */
class LargeCommitITCase extends StreamCase {
    private static final int ROWS = 150_000;

    /** Slows the changes down so that checkpoints fall among them, and fails once on request. */
    public static final class Brake extends ScalarFunction {
        static final AtomicLong UNTIL_FAILURE = new AtomicLong();
        static final AtomicLong SEEN = new AtomicLong();

        public Long eval(Long value) throws InterruptedException {
            if (UNTIL_FAILURE.decrementAndGet() == 0) {
                throw new IllegalStateException("a planned failure");
            }
            if (UNTIL_FAILURE.get() > 0 && SEEN.incrementAndGet() % 50 == 0) {
                Thread.sleep(1);
            }
            return value;
        }
    }

    @Test
    void anOverwriteEmitsOnlyWhatItChanges() throws Exception {
        fill("(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)");
        LiveQuery query = stream("SELECT * FROM t /*+ OPTIONS('scan.startup.mode' = 'latest') */");
        awaitRunning(query.job);

        sql.run("INSERT OVERWRITE t SELECT IF(id = 9, -9, id), IF(id = 7, 0, v) FROM t");
        Eventually.holds(() -> assertThat(query.log()).hasSize(4));
        sql.run("INSERT INTO t VALUES (-1, -1)");

        Eventually.holds(() -> assertThat(query.log()).contains("+I -1|-1"));
        assertThat(query.log())
                .containsExactlyInAnyOrder("-U 7|7", "+U 7|0", "-D 9|9", "+I -9|9", "+I -1|-1")
                .containsSequence("-U 7|7", "+U 7|0");
        assertThat(LakeCluster.recordsInto(query.job.getJobID(), "Release")).isLessThan(100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)", "(id BIGINT, v BIGINT)"})
    void checkpointsStaySmallAndARestartResumesInsideTheCommit(String columns) throws Exception {
        fill(columns);
        Path sums = declareOther("sums", "(k BIGINT, n BIGINT, total BIGINT, PRIMARY KEY (k) NOT ENFORCED)");
        String query = "SELECT MOD(v, 10), COUNT(*), SUM(%s) FROM t GROUP BY MOD(v, 10)";
        checkpointEvery("50 ms");
        streaming.set("restart-strategy.type", "fixed-delay").set("restart-strategy.fixed-delay.delay", "10 ms");
        streaming.environment().createTemporaryFunction("brake", Brake.class);
        Brake.UNTIL_FAILURE.set(0);
        JobClient job = job("INSERT INTO sums " + query.formatted("brake(v)"));
        awaitTable(job, sums, batch(query.formatted("v")));

        Brake.UNTIL_FAILURE.set(ROWS);
        sql.run("UPDATE t SET v = v * 3 + 1");
        AtomicLong largest = new AtomicLong();
        Set<Long> midway = new HashSet<>();
        List<String> expected = batch(query.formatted("v"));
        Eventually.holds(() -> {
            var last = LakeCluster.get()
                    .getExecutionGraph(job.getJobID())
                    .get()
                    .getCheckpointStatsSnapshot()
                    .getHistory()
                    .getLatestCompletedCheckpoint();
            largest.accumulateAndGet(last.getStateSize(), Math::max);
            if (Brake.UNTIL_FAILURE.get() < ROWS) {
                midway.add(last.getCheckpointId());
            }
            assertHolds(job, sums, expected);
        });

        assertThat(Brake.UNTIL_FAILURE.get()).isNegative();
        assertThat(midway).hasSizeGreaterThan(2);
        assertThat(largest.get()).isLessThan(1_000_000);
    }

    @Test
    void aFewLongRowsThatCompressWellCountAsALargeCommit() throws Exception {
        numbers(20_000);
        declare("(id BIGINT, v STRING, PRIMARY KEY (id) NOT ENFORCED)");
        sql.run("INSERT INTO t SELECT n, REPEAT('x', IF(n BETWEEN 100 AND 124, 1000000, 1)) FROM numbers");
        LiveQuery query = stream("SELECT id, CHAR_LENGTH(v) FROM t /*+ OPTIONS('scan.startup.mode' = 'latest') */");
        awaitRunning(query.job);

        sql.run("UPDATE t SET v = v || IF(id = 100, 'y', '') WHERE id BETWEEN 100 AND 124");

        Eventually.holds(() -> assertThat(query.log()).containsExactly("-U 100|1000000", "+U 100|1000001"));
        assertThat(LakeCluster.recordsInto(query.job.getJobID(), "Release")).isLessThan(25);
    }

    private void fill(String columns) {
        numbers(ROWS);
        declare(columns);
        sql.run("INSERT INTO t SELECT n, n FROM numbers");
    }
}
