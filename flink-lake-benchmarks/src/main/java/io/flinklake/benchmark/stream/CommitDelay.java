package io.flinklake.benchmark.stream;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Engine;
import io.flinklake.benchmark.FlinkEngine;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.Tables;
import io.flinklake.benchmark.batch.ScanSuite;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.Future;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.FileUtils;

/** The time from a snapshot's timestamp until a streaming query on the lake table emits the row that it updated. */
final class CommitDelay {
    private static final List<Duration> DISCOVERY_INTERVALS = List.of(Duration.ofSeconds(1), Duration.ofMillis(100));
    private static final int WARM_UP_COMMITS = 5;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final MiniCluster cluster;
    private final Path folder;
    private final Options options;
    private final Random random = new Random(1);
    private long lastMark;

    /** A statement that set one row's {@code k} to a mark, which is negative and so in no other row. */
    private record Commit(long mark, long startMillis) {}

    private CommitDelay(MiniCluster cluster, Path folder, Options options) {
        this.cluster = cluster;
        this.folder = folder;
        this.options = options;
    }

    /** The delays in milliseconds, for each discovery interval. */
    static Map<Duration, Samples> measure(MiniCluster cluster, Options options) throws Exception {
        Path folder = options.work().resolve("stream/commit-to-change");
        FileUtils.deleteDirectory(folder.toFile());
        Files.createDirectories(folder);
        CommitDelay delay = new CommitDelay(cluster, folder, options);
        delay.streaming().upsert(new Upserts(options.rows(), 0).load());
        Map<Duration, Samples> delays = new LinkedHashMap<>();
        for (Duration interval : DISCOVERY_INTERVALS) {
            Samples millis = delay.at(interval);
            System.err.printf("commit-to-change, every %d ms: %s%n", interval.toMillis(), millis.values());
            delays.put(interval, millis);
        }
        return delays;
    }

    private Samples at(Duration interval) throws Exception {
        Engine writer = new FlinkEngine(Contender.LAKE_KEYED, folder, StreamSuite.DATASETS, options);
        String hint = Tables.hint(
                Map.of("scan.startup.mode", "latest", "scan.discovery-interval", interval.toMillis() + " ms"));
        Arrivals arrivals = Arrivals.start();
        Jobs.settle();
        JobClient query = streaming().follow("SELECT * FROM events " + hint, arrivals);
        try {
            Future<?> end = query.getJobExecutionResult();
            // The first warm-up commits may precede the query's start and never arrive, so wait only for the last.
            await(commit(writer, WARM_UP_COMMITS, interval).get(WARM_UP_COMMITS - 1), arrivals, end);
            List<Commit> commits = commit(writer, options.streaming().commits(), interval);
            for (Commit commit : commits) {
                await(commit, arrivals, end);
            }
            NavigableSet<Long> snapshots = snapshotMillis();
            return new Samples(commits.stream()
                    .map(commit -> (double) (arrivals.millisOf(commit.mark()).orElseThrow()
                            - snapshots.tailSet(commit.startMillis()).first()))
                    .toList());
        } finally {
            Jobs.stop(query);
        }
    }

    private List<Commit> commit(Engine writer, int count, Duration interval) throws InterruptedException {
        List<Commit> commits = new ArrayList<>();
        while (commits.size() < count) {
            // Spread the commits evenly over the discovery interval. Waiting for each arrival would synchronize them
            // with it.
            Thread.sleep(random.nextLong(interval.toMillis()));
            Commit commit = new Commit(--lastMark, System.currentTimeMillis());
            // A prime stride scatters the keys and repeats none.
            long id = Math.floorMod(commit.mark() * ScanSuite.PRIME, options.rows());
            writer.execute("INSERT INTO events VALUES (%d, %d, 0, 'changed')".formatted(id, commit.mark()));
            commits.add(commit);
        }
        return commits;
    }

    private static void await(Commit commit, Arrivals arrivals, Future<?> end) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (arrivals.millisOf(commit.mark()).isEmpty()) {
            if (end.isDone()) {
                // Throws the query's own failure, if it had one.
                end.get();
            }
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("Cannot measure the delay: the row with k = %d did not arrive in %d s"
                        .formatted(commit.mark(), PATIENCE.toSeconds()));
            }
            Thread.sleep(20);
        }
    }

    private NavigableSet<Long> snapshotMillis() throws SQLException {
        try (DuckDbEngine duckDb = new DuckDbEngine(1)) {
            Answer stamps = duckDb.query(
                    """
                    SELECT DISTINCT unnest(json_extract_string(content, '$.snapshots[*].timestamp-ms'))::BIGINT
                    FROM read_text(%s)
                    """.formatted(DuckDbEngine.literal(folder.resolve("events/metadata/v*.metadata.json"))));
            return new TreeSet<>(
                    stamps.rows().stream().map(row -> row.<Long>getFieldAs(0)).toList());
        }
    }

    private StreamEngine streaming() {
        return new StreamEngine(cluster, Contender.LAKE_KEYED, folder, options);
    }
}
