package io.flinklake.benchmark.index;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.stream.StreamEngine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The measured runs of one backfill.
 *
 * @param uses how each of our contenders' plans uses an index
 */
record BackfillRuns(String name, long rows, Map<Contender, List<BackfillRun>> runs, Map<Contender, String> uses) {
    private static final Pattern USE = Pattern.compile("\\buse=(\\w+)");

    /** Runs the backfill in rounds, each engine once a round, and checks every answer against DuckDB's. */
    static BackfillRuns measure(
            Backfill backfill, Map<Contender, StreamEngine> engines, DuckDbEngine duckDb, Options options)
            throws Exception {
        Tally.Total expected = Tally.Total.of(backfill.sql(Contender.DUCKDB), duckDb);
        if (expected.rows() == 0) {
            throw new IllegalStateException("Invalid case " + backfill.name() + ": an empty answer proves nothing");
        }
        List<Contender> order = new ArrayList<>(engines.keySet());
        Map<Contender, List<BackfillRun>> runs = new EnumMap<>(Contender.class);
        Random random = new Random(1);
        for (int round = -options.warmUps(); round < options.runs(); round++) {
            Collections.shuffle(order, random);
            System.err.printf("%s, %s:", backfill.name(), round < 0 ? "warm-up" : "run " + (round + 1));
            for (Contender contender : order) {
                StreamEngine engine = Objects.requireNonNull(engines.get(contender));
                if (round >= 0) {
                    Jobs.settle();
                }
                BackfillRun run = BackfillRun.measure(backfill, contender, engine, expected);
                System.err.printf(" %s %.3f (%.2f MB)", contender.id(), run.seconds(), run.bytes() / 1e6);
                if (round >= 0) {
                    runs.computeIfAbsent(contender, first -> new ArrayList<>()).add(run);
                }
            }
            System.err.println();
        }
        Map<Contender, String> uses = new EnumMap<>(Contender.class);
        engines.forEach((contender, engine) -> {
            if (contender.isOurs()) {
                uses.put(contender, useIn(engine.explain(backfill.sql(contender))));
            }
        });
        return new BackfillRuns(backfill.name(), expected.rows(), runs, uses);
    }

    static String useIn(String plan) {
        Matcher use = USE.matcher(plan);
        return use.find() ? use.group(1) : "none";
    }

    double median(Contender contender, ToDoubleFunction<BackfillRun> figure) {
        List<BackfillRun> own = Objects.requireNonNull(runs.get(contender));
        return new Samples(own.stream().map(figure::applyAsDouble).toList()).median();
    }
}
