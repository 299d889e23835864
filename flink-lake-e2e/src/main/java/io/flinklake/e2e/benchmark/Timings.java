package io.flinklake.e2e.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Random;

/** The seconds that each measured run of one case took. */
record Timings(String name, Map<Contender, List<Double>> seconds) {
    /** Runs the case in rounds, each engine once a round, and checks every answer against the reference's. */
    static Timings measure(Case work, Map<Contender, Engine> engines, Engine reference, Options options) {
        Answer expected = work.run(reference);
        if (expected.rows().isEmpty()) {
            throw new IllegalStateException("Invalid case " + work.name() + ": an empty answer proves nothing");
        }
        Map<Contender, List<Double>> seconds = new EnumMap<>(Contender.class);
        List<Map.Entry<Contender, Engine>> order = new ArrayList<>();
        engines.forEach((contender, engine) -> order.add(Map.entry(contender, engine)));
        Random random = new Random(1);
        for (int round = -options.warmUps(); round < options.runs(); round++) {
            // No engine always follows the same one, whose compilations may still be under way.
            Collections.shuffle(order, random);
            System.err.printf("%s, %s:", work.name(), round < 0 ? "warm-up" : "run " + (round + 1));
            for (Map.Entry<Contender, Engine> entry : order) {
                double taken = time(work, entry.getKey(), entry.getValue(), expected);
                System.err.printf(" %s %.3f", entry.getKey().id(), taken);
                if (round >= 0) {
                    seconds.computeIfAbsent(entry.getKey(), first -> new ArrayList<>())
                            .add(taken);
                }
            }
            System.err.println();
        }
        return new Timings(work.name(), seconds);
    }

    double median(Contender contender) {
        List<Double> sorted =
                Objects.requireNonNull(seconds.get(contender)).stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    /** How many times faster the contender is than the fastest Flink peer, if one ran. */
    OptionalDouble speedUp(Contender contender) {
        return seconds.keySet().stream()
                .filter(Contender::isFlinkPeer)
                .mapToDouble(peer -> median(peer) / median(contender))
                .min();
    }

    private static double time(Case work, Contender contender, Engine engine, Answer expected) {
        // So that nobody pays for another's garbage.
        System.gc();
        long start = System.nanoTime();
        Answer answer = work.run(engine);
        double taken = (System.nanoTime() - start) / 1e9;
        if (!answer.agreesWith(expected)) {
            throw new IllegalStateException("Wrong answer to %s from %s: %s, but the reference has %s"
                    .formatted(work.name(), contender.id(), answer, expected));
        }
        return taken;
    }
}
