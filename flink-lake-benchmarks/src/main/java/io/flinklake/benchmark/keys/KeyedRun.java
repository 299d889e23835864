package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.Contender;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjDoubleConsumer;
import org.apache.flink.runtime.minicluster.MiniCluster;

/**
 * Measures one contender in one scenario, as a program of its own so that it has a small heap to itself. It prints each
 * figure at once, because an engine may run out of memory in a later step.
 */
public final class KeyedRun {
    static final int CHECKPOINTS = 20;
    static final long LOOKUPS = 3_000_000;
    static final String WRONG = "WRONG";

    private static final int LIMITS_PER_RUN = 6;
    private static final long WARM_UP_ROWS = 200_000;
    private static final int WARM_UP_PARTITIONS = 100;

    private KeyedRun() {}

    /** The arguments are the contender, the scenario, {@code --rows}, the loaded table's folder and a time limit. */
    public static void main(String[] arguments) throws Exception {
        Locale.setDefault(Locale.ROOT);
        Contender contender = Contender.valueOf(arguments[0]);
        Scenario scenario = Scenario.named(arguments[1]);
        KeyedRows data = scenario.data(Long.parseLong(arguments[2]));
        Path folder = Path.of(arguments[3]);
        Duration limit = Duration.parse(arguments[4]);
        MiniCluster cluster = start();
        try {
            KeyedTable small = new KeyedTable(
                    contender,
                    folder.resolveSibling("warm-up"),
                    new KeyedRows(
                            data.keys(),
                            Math.min(data.rows(), WARM_UP_ROWS),
                            Math.min(data.partitions(), WARM_UP_PARTITIONS)),
                    scenario.parallelism());
            small.load();
            measure(cluster, small, WARM_UP_ROWS, limit, (figure, value) -> {});
            // A single checkpoint or commit can outlast any limit. The figures so far have been printed.
            CompletableFuture.delayedExecutor(LIMITS_PER_RUN * limit.toMillis(), TimeUnit.MILLISECONDS)
                    .execute(() -> Runtime.getRuntime().halt(1));
            measure(
                    cluster,
                    new KeyedTable(contender, folder, data, scenario.parallelism()),
                    LOOKUPS,
                    limit,
                    (figure, value) -> System.out.println(figure + " " + value));
        } catch (WrongAnswerException e) {
            System.out.println(WRONG + " " + e.getMessage());
        } catch (Exception e) {
            e.printStackTrace(System.err);
        }
        // Some peers leave threads behind.
        System.exit(0);
    }

    static MiniCluster start() throws Exception {
        MiniCluster cluster = EmbeddedCluster.start(4, "2048m");
        DirectSubmission.to(cluster);
        return cluster;
    }

    private static void measure(
            MiniCluster cluster, KeyedTable table, long lookups, Duration limit, ObjDoubleConsumer<Figure> figures)
            throws Exception {
        if (!table.contender().isIceberg()) {
            LookupJob.measure(table, lookups, limit, figures);
        }
        long upserts = UpsertJob.measure(cluster, table, CHECKPOINTS, limit, figures);
        figures.accept(Figure.SCAN, table.scan(upserts, limit));
    }
}
