package io.flinklake.benchmark.stream;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Suite;
import io.flinklake.benchmark.batch.ScanSuite;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** Streaming upserts into a table with a primary key, and how soon a streaming query sees a commit. */
public final class StreamSuite implements Suite {
    /** Nothing here looks rows up, so small pages would only slow the peers down. */
    public static final List<String> DEFAULT_FLAGS =
            List.of("--rows", "5000000", "--page-rows", "0", "--warm-ups", "1", "--runs", "3");

    /** The scan suite's columns. The rows come from {@link Upserts}. */
    static final List<Dataset> DATASETS = List.of(ScanSuite.events(0));

    public static final int WARM_UP_DIVISOR = 20;

    private static final String UPSERT = "upsert";
    private static final String DELAY = "commit-to-change";

    @Override
    public String name() {
        return "stream";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE_KEYED, Contender.ICEBERG_UPSERT, Contender.PAIMON_KEYED_VECTORS);
    }

    @Override
    public List<String> caseNames() {
        return List.of(UPSERT, DELAY);
    }

    @Override
    public List<String> defaultFlags() {
        return DEFAULT_FLAGS;
    }

    @Override
    public String run(Options options) throws Exception {
        List<String> sections = new ArrayList<>();
        if (options.cases().contains(UPSERT)) {
            try (MiniCluster cluster = start(options.parallelism())) {
                sections.add(upserts(cluster, options));
            }
        }
        if (options.cases().contains(DELAY) && options.contenders().contains(Contender.LAKE_KEYED)) {
            // The query and the statement that commits run at the same time.
            try (MiniCluster cluster = start(2 * options.parallelism())) {
                sections.add(StreamReport.delays(options, CommitDelay.measure(cluster, options)));
            }
        }
        return String.join("\n", sections);
    }

    private String upserts(MiniCluster cluster, Options options) throws Exception {
        Upserts full = new Upserts(options.rows(), options.streaming().updates());
        List<Contender> order = new ArrayList<>(
                contenders().stream().filter(options.contenders()::contains).toList());
        Map<Contender, List<UpsertRun>> runs = new EnumMap<>(Contender.class);
        Random random = new Random(1);
        for (int round = -options.warmUps(); round < options.runs(); round++) {
            Upserts input = round < 0 ? full.dividedBy(WARM_UP_DIVISOR) : full;
            Answer expected = input.aggregate();
            Collections.shuffle(order, random);
            for (Contender contender : order) {
                UpsertRun run = UpsertRun.measure(cluster, contender, input, expected, options);
                System.err.printf(
                        "%s, %s: %s load %.3f updates %.3f scan %s%.3f%n",
                        UPSERT,
                        round < 0 ? "warm-up" : "run " + (round + 1),
                        contender.id(),
                        run.load().seconds(),
                        run.updates().seconds(),
                        run.scan().stopped() ? "over " : "",
                        run.scan().seconds());
                if (round >= 0) {
                    runs.computeIfAbsent(contender, first -> new ArrayList<>()).add(run);
                }
            }
        }
        StreamEngine idle =
                new StreamEngine(cluster, order.get(0), options.work().resolve("stream/input"), options);
        return StreamReport.upserts(options, runs, idle.discard(full.changes()).rowsPerSecond());
    }

    private static MiniCluster start(int slots) throws Exception {
        // Flink would keep the statistics of only the last ten checkpoints.
        Configuration history = new Configuration().set(WebOptions.CHECKPOINTS_HISTORY_SIZE, 100_000);
        MiniCluster cluster = EmbeddedCluster.start(slots, StreamEngine.WRITER_MEGABYTES + "m", history);
        DirectSubmission.to(cluster);
        return cluster;
    }
}
