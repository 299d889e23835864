package io.flinklake.e2e.longrun;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.StreamCase;
import io.flinklake.e2e.TestMetrics;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToDoubleFunction;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs a source, a join, an aggregate and a keyed sink for many checkpoints, with statements, procedures and restarts
 * beside them. {@code -Dlake.test.checkpoints=20000} makes it the long run, with a sink on its defaults. The short run keeps
 * fewer snapshots, so that it too reaches a steady state. Both write their samples and a plot to {@code target/soak}.
 */
class PipelineSoakITCase extends StreamCase {
    private static final int DEFAULT_MAX_SNAPSHOTS = 10_000;
    private static final int CHECKPOINTS = Integer.getInteger("lake.test.checkpoints", 200);
    private static final int MAX_SNAPSHOTS = Math.min(DEFAULT_MAX_SNAPSHOTS, CHECKPOINTS / 2);
    private static final int SAMPLES = Math.min(100, CHECKPOINTS / 16);
    private static final int ORDERS = 2000;
    private static final String TOTALS =
            "SELECT c.region, COUNT(*), SUM(o.amount) FROM orders o JOIN customers c ON o.customer = c.id GROUP BY c.region";
    private static final List<String> TABLES = List.of("orders", "customers", "totals");

    /** An endless list of random orders. */
    private static final class Orders extends AbstractList<RowData> {
        @Override
        public RowData get(int index) {
            SplittableRandom random = new SplittableRandom(index);
            return GenericRowData.of(random.nextInt(ORDERS), random.nextInt(100), random.nextLong(1000));
        }

        @Override
        public int size() {
            return Integer.MAX_VALUE;
        }
    }

    /** Lets the generated changes through, and fails the job on request. */
    public static final class Tap extends ScalarFunction {
        static final AtomicBoolean OPEN = new AtomicBoolean();
        static final AtomicBoolean FAIL = new AtomicBoolean();

        public Boolean eval(Integer id) {
            if (FAIL.getAndSet(false)) {
                throw new IllegalStateException("a planned failure");
            }
            return OPEN.get();
        }

        @Override
        public boolean isDeterministic() {
            return false;
        }
    }

    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void thePipelineStaysExactAndItsCostsLevelOff() throws Exception {
        JobClient job = start();
        List<SoakSample> samples = new ArrayList<>();
        for (int number = 1; number <= SAMPLES; number++) {
            disturb(number);
            samples.add(sample(job, (long) CHECKPOINTS * number / SAMPLES));
            SoakPlot.write(samples, Path.of("target/soak"));
        }
        Tap.OPEN.set(false);

        Eventually.holds(() -> assertHolds(job, path.resolveSibling("totals"), batch(TOTALS)));
        assertThat(sql.rows("SELECT COUNT(*) - COUNT(DISTINCT id) FROM orders")).containsExactly("0");
        assertLevelsOff(samples, "disk use", SoakSample::diskMegabytes, 0.3);
        assertLevelsOff(samples, "live files", SoakSample::liveFiles, 40);
        assertLevelsOff(samples, "heap", SoakSample::heapMegabytes, 50);
    }

    private JobClient start() {
        String[] history = MAX_SNAPSHOTS == DEFAULT_MAX_SNAPSHOTS
                ? new String[0]
                : new String[] {"sink.expire-snapshots.retain-max=" + MAX_SNAPSHOTS};
        // The input table keeps less history than the pipeline's sink, which halves the time of the long run.
        declareOther(
                "orders",
                "(id INT, customer INT, amount BIGINT, PRIMARY KEY (id) NOT ENFORCED)",
                "sink.expire-snapshots.retain-max=" + Math.min(MAX_SNAPSHOTS, 1000));
        declareOther("customers", "(id INT, region INT, PRIMARY KEY (id) NOT ENFORCED)");
        declareOther(
                "totals", "(region INT, orders BIGINT, amount BIGINT, PRIMARY KEY (region) NOT ENFORCED)", history);
        numbers(ORDERS);
        sql.run("INSERT INTO customers SELECT CAST(n AS INT), CAST(MOD(n, 20) AS INT) FROM numbers WHERE n < 100");
        sql.run("INSERT INTO orders SELECT CAST(n AS INT), CAST(MOD(n, 100) AS INT), n FROM numbers");
        sql.run("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '%s')", path.resolveSibling("unused"));

        checkpointEvery("20 ms");
        streaming
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.delay", "10 ms")
                .set("restart-strategy.fixed-delay.attempts", Integer.toString(SAMPLES / 4));
        streaming.environment().createTemporaryFunction("tap", Tap.class);
        streaming.run(
                "CREATE TABLE changes (id INT, customer INT, amount BIGINT) %s",
                ScriptedTables.paced(new Orders(), 10));
        Tap.OPEN.set(true);
        return job("""
                EXECUTE STATEMENT SET BEGIN
                  INSERT INTO orders SELECT * FROM changes WHERE tap(id);
                  INSERT INTO totals %s;
                END""".formatted(TOTALS));
    }

    /** Runs one statement or procedure, or makes the job restart. None of them may fail. */
    private void disturb(int number) {
        switch (number % 8) {
            case 0 -> sql.run("UPDATE orders SET amount = amount + 1 WHERE MOD(id, 10) = MOD(%s, 10)", number);
            case 1 -> sql.run("DELETE FROM orders WHERE amount < 50");
            case 2 -> sql.run("UPDATE customers SET region = MOD(region + 1, 20) WHERE id < 30");
            case 3 ->
                sql.run("MERGE INTO orders USING (SELECT CAST(n AS INT) AS k FROM numbers WHERE n < 500) s ON id = k"
                        + " WHEN MATCHED THEN UPDATE SET customer = MOD(customer + 1, 100)"
                        + " WHEN NOT MATCHED THEN INSERT VALUES (k, 1, 100)");
            case 4 -> TABLES.forEach(table -> sql.run("CALL lake.sys.compact('%s')", path.resolveSibling(table)));
            case 5 ->
                TABLES.forEach(table -> sql.run("CALL lake.sys.expire_snapshots('%s')", path.resolveSibling(table)));
            default -> {
                Tap.FAIL.set(true);
                Eventually.holds(() -> assertThat(Tap.FAIL).isFalse());
            }
        }
    }

    /** Waits until the job has completed a number of checkpoints, and measures it then. */
    private SoakSample sample(JobClient job, long checkpoints) throws Exception {
        String id = job.getJobID().toString();
        List<Long> commitTimes = new ArrayList<>();
        long completed;
        do {
            Thread.sleep(200);
            var graph = LakeCluster.get().getExecutionGraph(job.getJobID()).get();
            if (graph.getState().isTerminalState()) {
                job.getJobExecutionResult().get();
            }
            completed = graph.getCheckpointStatsSnapshot().getCounts().getNumberOfCompletedCheckpoints();
            TestMetrics.forgetEndedTasks();
            LakeCluster.values(id, "commitTimeMs").max().ifPresent(commitTimes::add);
        } while (completed < checkpoints || commitTimes.isEmpty());
        Collections.sort(commitTimes);
        long bytes = TABLES.stream()
                .mapToLong(table -> Disk.bytesIn(path.resolveSibling(table)))
                .sum();
        System.gc();
        return new SoakSample(
                completed,
                bytes / 1e6,
                LakeCluster.values(id, "liveFiles").sum(),
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6,
                commitTimes.get(commitTimes.size() / 2));
    }

    /** Without a bound, the last quarter would be at 1.4 times the third. Medians ignore a single outlier. */
    private static void assertLevelsOff(
            List<SoakSample> samples, String name, ToDoubleFunction<SoakSample> measure, double noise) {
        int quarter = samples.size() / 4;
        double third = median(samples.subList(2 * quarter, 3 * quarter), measure);
        double last = median(samples.subList(3 * quarter, samples.size()), measure);
        assertThat(last).as("%s in %s", name, samples).isLessThan(1.15 * third + noise);
    }

    private static double median(List<SoakSample> samples, ToDoubleFunction<SoakSample> measure) {
        return samples.stream().mapToDouble(measure).sorted().toArray()[samples.size() / 2];
    }
}
