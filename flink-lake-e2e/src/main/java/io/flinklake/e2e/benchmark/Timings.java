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
        List<Contender> order =
                new ArrayList<>(engines.keySet().stream().filter(work::suits).toList());
        Map<Contender, Answer> expected = work.expected(order, reference);
        if (expected.values().stream().anyMatch(answer -> answer.rows().isEmpty())) {
            throw new IllegalStateException("Invalid case " + work.name() + ": an empty answer proves nothing");
        }
        Map<Contender, List<Double>> seconds = new EnumMap<>(Contender.class);
        Random random = new Random(1);
        for (int round = -options.warmUps(); round < options.runs(); round++) {
            // No engine always follows the same one, whose compilations may still be under way.
            Collections.shuffle(order, random);
            System.err.printf("%s, %s:", work.name(), round < 0 ? "warm-up" : "run " + (round + 1));
            for (Contender contender : order) {
                double taken = time(
                        work,
                        contender,
                        Objects.requireNonNull(engines.get(contender)),
                        Objects.requireNonNull(expected.get(contender)));
                System.err.printf(" %s %.3f", contender.id(), taken);
                if (round >= 0) {
                    seconds.computeIfAbsent(contender, first -> new ArrayList<>())
                            .add(taken);
                }
            }
            System.err.println();
        }
        return new Timings(work.name(), seconds);
    }

    boolean has(Contender contender) {
        return seconds.containsKey(contender);
    }

    double median(Contender contender) {
        return new Samples(Objects.requireNonNull(seconds.get(contender))).median();
    }

    /** How many times faster the contender is than the fastest Flink peer, if both ran. */
    OptionalDouble speedUp(Contender contender) {
        if (!has(contender)) {
            return OptionalDouble.empty();
        }
        return seconds.keySet().stream()
                .filter(Contender::isFlinkPeer)
                .mapToDouble(peer -> median(peer) / median(contender))
                .min();
    }

    private static double time(Case work, Contender contender, Engine engine, Answer expected) {
        work.prepare(contender, engine);
        // So that nobody pays for another's garbage.
        System.gc();
        long start = System.nanoTime();
        Answer returned = work.run(contender, engine);
        double taken = (System.nanoTime() - start) / 1e9;
        Answer answer = work.outcome(engine, returned);
        if (!answer.agreesWith(expected)) {
            throw new IllegalStateException("Wrong answer to %s from %s: %s, but the reference has %s"
                    .formatted(work.name(), contender.id(), answer, expected));
        }
        return taken;
    }
}
