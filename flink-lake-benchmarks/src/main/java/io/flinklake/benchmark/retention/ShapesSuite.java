package io.flinklake.benchmark.retention;

import static java.util.Objects.requireNonNull;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.Suite;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** The speed of each bounded shape against Flink's own operators, by the number of keys and the state back end. */
public final class ShapesSuite implements Suite {
    private static final List<Long> KEYS = List.of(1L, 1_000L, 1_000_000L);

    /** The warm-ups read this fraction of the rows, with a thousand keys. */
    private static final int WARM_UP_DIVISOR = 20;

    private record Cell(RetentionShape shape, StateBackendKind backend, long keys, Contender contender) {}

    @Override
    public String name() {
        return "shapes";
    }

    @Override
    public List<Contender> contenders() {
        return RetentionSuite.CONTENDERS;
    }

    @Override
    public List<String> caseNames() {
        return RetentionShape.ALL.stream().map(RetentionShape::name).toList();
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--rows", "1200000", "--warm-ups", "1", "--runs", "1");
    }

    @Override
    public String run(Options options) throws Exception {
        List<RetentionShape> shapes = RetentionShape.ALL.stream()
                .filter(shape -> options.cases().contains(shape.name()))
                .toList();
        Map<Cell, List<Double>> seconds = new HashMap<>();
        Set<String> notes = new LinkedHashSet<>();
        try (MiniCluster cluster = EmbeddedCluster.start(1, RetentionSuite.ROCKSDB_MEGABYTES + "m")) {
            DirectSubmission.to(cluster);
            Path folder = options.work().resolve(name());
            Map<LakeFeed, List<RetentionShape>> work = new LinkedHashMap<>();
            for (long keys : keyCounts(options)) {
                shapes.forEach(shape -> work.computeIfAbsent(
                                LakeFeed.of(keys, rows(shape, keys, options.rows()), folder),
                                first -> new ArrayList<>())
                        .add(shape));
            }
            LakeFeed small = LakeFeed.of(1_000, options.rows() / WARM_UP_DIVISOR, folder);
            measure(small, shapes, options.warmUps(), options, new HashMap<>(), notes);
            for (var feed : work.entrySet()) {
                measure(feed.getKey(), feed.getValue(), options.runs(), options, seconds, notes);
            }
        }
        return report(shapes, seconds, notes, options);
    }

    private static List<Long> keyCounts(Options options) {
        return options.keys().map(List::of).orElse(KEYS);
    }

    /** Flink's work for shapes other than aggregates grows with the square of a key's rows, so they get fewer. */
    private static long rows(RetentionShape shape, long keys, long most) {
        return shape.aggregates() || keys > 1_000 ? most : most / (keys == 1 ? 500 : 10);
    }

    private void measure(
            LakeFeed feed,
            List<RetentionShape> shapes,
            int rounds,
            Options options,
            Map<Cell, List<Double>> seconds,
            Set<String> notes)
            throws Exception {
        Map<RetentionShape, Checksum> answers = feed.write(shapes, options.reuse());
        List<Contender> order = new ArrayList<>(
                contenders().stream().filter(options.contenders()::contains).toList());
        Random random = new Random(1);
        for (RetentionShape shape : shapes) {
            for (StateBackendKind backend : options.backends()) {
                for (int round = 0; round < rounds; round++) {
                    Collections.shuffle(order, random);
                    for (Contender contender : order) {
                        Cell cell = new Cell(shape, backend, feed.keys(), contender);
                        RetentionJob.attempt(shape, contender, notes, time -> {
                            Jobs.settle();
                            try (RetentionJob job = new RetentionJob(feed, shape, time, contender, backend, options)) {
                                double taken = job.secondsUntil(feed.lastWatermark());
                                job.check(requireNonNull(answers.get(shape)));
                                seconds.computeIfAbsent(cell, first -> new ArrayList<>())
                                        .add(taken);
                                System.err.printf(
                                        "%s, %s, %d keys, %d rows: %s %.2f s%n",
                                        shape.name(), backend.id(), feed.keys(), feed.rows(), contender.id(), taken);
                            }
                        });
                    }
                }
            }
        }
    }

    private static String report(
            List<RetentionShape> shapes, Map<Cell, List<Double>> seconds, Set<String> notes, Options options) {
        StringBuilder out = new StringBuilder("## shapes, up to %,d rows\n".formatted(options.rows()));
        for (StateBackendKind backend : options.backends()) {
            out.append("\n| Seconds, %s |".formatted(backend.title()));
            keyCounts(options)
                    .forEach(keys ->
                            out.append(" %,d %s: lake | stock | ratio |".formatted(keys, keys == 1 ? "key" : "keys")));
            out.append("\n| --- |")
                    .append(" ---: |".repeat(3 * keyCounts(options).size()))
                    .append('\n');
            for (RetentionShape shape : shapes) {
                out.append("| ").append(shape.title()).append(" |");
                for (long keys : keyCounts(options)) {
                    List<Optional<Double>> times = RetentionSuite.CONTENDERS.stream()
                            .map(contender -> Optional.ofNullable(
                                            seconds.get(new Cell(shape, backend, keys, contender)))
                                    .map(runs -> new Samples(runs).median()))
                            .toList();
                    times.forEach(
                            time -> out.append(time.map(" %.2f |"::formatted).orElse(" - |")));
                    out.append(times.get(0)
                            .flatMap(ours -> times.get(1).map(stock -> " **%.2fx** |".formatted(stock / ours)))
                            .orElse(" - |"));
                }
                out.append('\n');
            }
        }
        out.append('\n');
        notes.forEach(note -> out.append("- ").append(note).append('\n'));
        return out.append("""
      - Stock is the same SQL with `lake.retention.enabled` = false. The ratio is its time divided by ours.
      - The input is a lake table with %d commits, of which the last %d are unfrozen. Of its rows, 5%% are updated and 5%% deleted.
      - It has %,d rows. For shapes other than aggregates it has %,d with 1,000 keys and %,d with one, since Flink's work grows with the square of a key's rows.
      - Times are medians of %d runs, from the job's start to its last output, after %d to warm up on a smaller table.
      - The parallelism is 1, and checkpoints are %d ms apart. RocksDB has %d MiB, and its checkpoints are incremental.
      - Every run finished, and its answer agreed with DuckDB's by a checksum, unless noted.
      """.formatted(
                                LakeFeed.COMMITS,
                                LakeFeed.UNFROZEN_COMMITS,
                                options.rows(),
                                options.rows() / 10,
                                options.rows() / 500,
                                options.runs(),
                                options.warmUps(),
                                options.streaming().checkpointInterval().toMillis(),
                                RetentionSuite.ROCKSDB_MEGABYTES))
                .toString();
    }
}
