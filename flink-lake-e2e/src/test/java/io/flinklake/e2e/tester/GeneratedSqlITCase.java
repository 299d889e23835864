package io.flinklake.e2e.tester;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.TestMetrics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Compares generated statements with DuckDB. {@code docs/reliability.md} describes the tester and its options. */
@ExtendWith(LakeCluster.class)
class GeneratedSqlITCase {
    private static final long SEED = Long.getLong("lake.test.seed", 1);
    private static final int BATCH = Integer.getInteger("lake.test.batch", 400);
    private static final int STREAMING = Integer.getInteger("lake.test.streaming", 20);
    private static final Duration SHRINK_TIME = Duration.ofSeconds(Long.getLong("lake.test.shrink-seconds", 60));

    private static final int FIRST_ROUND = Integer.getInteger("lake.test.first-round", 0);
    private static final int BATCH_ROUND = 200;
    private static final int STREAMING_ROUND = 20;

    /** A round often waits for its job, so two cores can serve three. */
    private static final int THREADS = 3;

    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void agreeWithDuckDb(@TempDir Path folder) throws Exception {
        Path output = Path.of("target/tester/seed-" + SEED).toAbsolutePath();
        FileUtils.deleteDirectory(output.toFile());
        TesterReport report = new TesterReport(output);
        Tester tester = new Tester(SEED, folder, SHRINK_TIME, report);

        List<Runnable> rounds = new ArrayList<>();
        for (int round = FIRST_ROUND; round * BATCH_ROUND < BATCH || round * STREAMING_ROUND < STREAMING; round++) {
            int number = round;
            int streams = Math.min(STREAMING_ROUND, STREAMING - round * STREAMING_ROUND);
            int batch = Math.min(BATCH_ROUND, BATCH - round * BATCH_ROUND);
            if (streams > 0) {
                rounds.add(() -> tester.streamingRound(number, streams));
            }
            if (batch > 0) {
                rounds.add(() -> tester.batchRound(number, batch));
            }
        }
        runAll(rounds, report);

        System.out.printf("Seed %d%n%s%n", SEED, report);
        assertThat(report.failures())
                .as("the distinct failures of seed %d", SEED)
                .isEmpty();
        // Refusing or setting aside most statements would also avoid every failure.
        assertThat(report.compared(Tester.QUERIES) + report.compared(Tester.CHANGES))
                .isGreaterThanOrEqualTo((BATCH - FIRST_ROUND * BATCH_ROUND) * 9 / 10);
        assertThat(report.compared(Tester.STREAMS))
                .isGreaterThanOrEqualTo((STREAMING - FIRST_ROUND * STREAMING_ROUND) * 8 / 10);
    }

    private static void runAll(List<Runnable> rounds, TesterReport report) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            List<Future<?>> results =
                    rounds.stream().<Future<?>>map(threads::submit).toList();
            for (int round = 0; round < results.size(); round++) {
                results.get(round).get();
                // The metrics of ended jobs hold on to their operators, which would fill the heap in a long run.
                TestMetrics.clear();
                if (round % 10 == 9) {
                    System.out.printf("After %d of %d rounds%n%s%n", round + 1, results.size(), report.totals());
                }
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
