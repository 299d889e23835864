package io.flinklake.benchmark.merge;

import static java.util.Objects.requireNonNull;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.Suite;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.FileUtils;

/** Streams changes through each merge engine, and scans the result. Paimon is set up to produce a changelog, as we always do. */
public final class MergeSuite implements Suite {
    private static final int WARM_UP_DIVISOR = 20;

    private record Figures(double changesPerSecond, double scanSeconds) {}

    @Override
    public String name() {
        return "merge";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE_KEYED, Contender.PAIMON_KEYED, Contender.PAIMON_KEYED_VECTORS);
    }

    @Override
    public List<String> caseNames() {
        return MergeCase.ALL.stream().map(MergeCase::name).toList();
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--rows", "2000000", "--warm-ups", "1", "--runs", "3");
    }

    @Override
    public String run(Options options) throws Exception {
        MergeRows data = new MergeRows(options.rows(), options.streaming().updates());
        MergeRows small = new MergeRows(1 + data.rows() / WARM_UP_DIVISOR, 1 + data.changes() / WARM_UP_DIVISOR);
        StringBuilder out =
                new StringBuilder("## merge, %,d rows and %,d changes\n\n".formatted(data.rows(), data.changes()));
        out.append(
                "| Engine | Changes/s: lake | Paimon | Paimon, deletion vectors | ratio | Scan in s: lake | Paimon | Paimon, deletion vectors | ratio |\n");
        out.append("| --- |").append(" ---: |".repeat(8)).append('\n');
        try (MiniCluster cluster = EmbeddedCluster.start(2 * options.parallelism(), "1024m")) {
            DirectSubmission.to(cluster);
            for (MergeCase engine : MergeCase.ALL) {
                if (options.cases().contains(engine.name())) {
                    for (int round = 0; round < options.warmUps(); round++) {
                        measure(engine, small, options);
                    }
                    Map<Contender, Figures> figures = medians(engine, data, options);
                    out.append("| `%s` |%s%s\n"
                            .formatted(
                                    engine.name(),
                                    cells(figures, Figures::changesPerSecond, "%,.0f", 1),
                                    cells(figures, Figures::scanSeconds, "%.2f", -1)));
                }
            }
        }
        return out.append("""

        - Each ratio is against the better of the two Paimon tables. Both have one bucket for each writer, and `changelog-producer` = `lookup`. Paimon's `first-row` takes no deletion vectors.
        - Keys are random strings of 32 characters. Three in four changes go to a loaded key, with a skew, and versions arrive out of order.
        - Medians of %d interleaved runs, after %d to warm up on a small table.
        - The changes are one streaming job, timed from its planning to its end. The parallelism is %d, and checkpoints are %d ms apart.
        - The scan aggregates the four other columns of the table as that job left it. Each run takes the median of 5 scans, and every answer agreed with a plain model of the engine.
        """.formatted(
                                options.runs(),
                                options.warmUps(),
                                options.parallelism(),
                                options.streaming().checkpointInterval().toMillis()))
                .toString();
    }

    private Map<Contender, Figures> medians(MergeCase engine, MergeRows data, Options options) throws Exception {
        List<Map<Contender, Figures>> rounds = new ArrayList<>();
        for (int round = 0; round < options.runs(); round++) {
            rounds.add(measure(engine, data, options));
        }
        Map<Contender, Figures> medians = new EnumMap<>(Contender.class);
        for (Contender contender : rounds.get(0).keySet()) {
            List<Figures> own = rounds.stream()
                    .map(round -> requireNonNull(round.get(contender)))
                    .toList();
            medians.put(
                    contender,
                    new Figures(
                            new Samples(own.stream()
                                            .map(Figures::changesPerSecond)
                                            .toList())
                                    .median(),
                            new Samples(own.stream().map(Figures::scanSeconds).toList()).median()));
        }
        return medians;
    }

    private Map<Contender, Figures> measure(MergeCase engine, MergeRows data, Options options) throws Exception {
        Answer expected = data.totals(engine.model());
        Map<Contender, Figures> figures = new EnumMap<>(Contender.class);
        for (Contender contender : contenders()) {
            if (options.contenders().contains(contender) && engine.suits(contender)) {
                // Paimon caches files by their paths, so no two tables share a folder.
                MergedTable table = new MergedTable(
                        contender,
                        engine,
                        data,
                        options.work()
                                .resolve("merge-rows-%d/%s/%s".formatted(data.rows(), engine.name(), contender.id())),
                        options);
                table.load();
                figures.put(contender, new Figures((double) data.changes() / table.write(), table.scan(expected)));
                System.err.printf(
                        "%s, %s, %d rows: %s%n", engine.name(), contender.id(), data.rows(), figures.get(contender));
                FileUtils.deleteDirectory(table.folder().toFile());
            }
        }
        return figures;
    }

    /** One figure of each contender, and our ratio. {@code sign} is 1 if more is better, and -1 if less is. */
    private String cells(Map<Contender, Figures> figures, ToDoubleFunction<Figures> figure, String format, int sign) {
        StringBuilder out = new StringBuilder();
        for (Contender contender : contenders()) {
            Figures own = figures.get(contender);
            out.append(' ')
                    .append(own == null ? "-" : format.formatted(figure.applyAsDouble(own)))
                    .append(" |");
        }
        Figures ours = figures.get(Contender.LAKE_KEYED);
        OptionalDouble ratio = ours == null
                ? OptionalDouble.empty()
                : figures.entrySet().stream()
                        .filter(peer -> !peer.getKey().isOurs())
                        .mapToDouble(peer ->
                                Math.pow(figure.applyAsDouble(ours) / figure.applyAsDouble(peer.getValue()), sign))
                        .min();
        return out.append(ratio.isPresent() ? " **%.1fx** |".formatted(ratio.getAsDouble()) : " - |")
                .toString();
    }
}
