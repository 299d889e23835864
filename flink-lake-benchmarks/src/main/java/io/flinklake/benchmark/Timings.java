package io.flinklake.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.Set;

/**
 * The time and the bytes of each measured run of one case.
 *
 * @param bytes all bytes that the process read during each run
 * @param once the peers that were too slow to repeat; their first run counts, even if it was a warm-up
 */
record Timings(
        String name, Map<Contender, List<Double>> seconds, Map<Contender, List<Double>> bytes, Set<Contender> once) {
    private static final double SLOW_SECONDS = 15;
    private static final double SLOW_FACTOR = 4;

    /** The floor for a net time. A smaller difference between two times is noise. */
    static final double LEAST_NET_SECONDS = 0.01;

    private record Run(double seconds, double bytes) {}

    Timings(String name, Map<Contender, List<Double>> seconds) {
        this(name, seconds, Map.of(), Set.of());
    }

    /** Runs the case in rounds, each engine once a round, and checks every answer against the reference's. */
    static Timings measure(Case work, Map<Contender, Engine> engines, Engine reference, Options options) {
        return measure(work, engines, reference, options.warmUps(), options.runs());
    }

    static Timings measure(Case work, Map<Contender, Engine> engines, Engine reference, int warmUps, int rounds) {
        List<Contender> order =
                new ArrayList<>(engines.keySet().stream().filter(work::suits).toList());
        Map<Contender, Answer> expected = work.expected(order, reference);
        if (expected.values().stream().anyMatch(answer -> answer.rows().isEmpty())) {
            throw new IllegalStateException("Invalid case " + work.name() + ": an empty answer proves nothing");
        }
        Timings timings = new Timings(
                work.name(), new EnumMap<>(Contender.class), new EnumMap<>(Contender.class), new HashSet<>());
        Random random = new Random(1);
        for (int round = -warmUps; round < rounds; round++) {
            // Shuffle, so that no engine always runs after the same one, whose JIT compilations may still be running.
            Collections.shuffle(order, random);
            System.err.printf("%s, %s:", work.name(), round < 0 ? "warm-up" : "run " + (round + 1));
            Map<Contender, Run> runs = new EnumMap<>(Contender.class);
            for (Contender contender : order) {
                Run run = time(
                        work,
                        contender,
                        Objects.requireNonNull(engines.get(contender)),
                        Objects.requireNonNull(expected.get(contender)));
                System.err.printf(" %s %.3f", contender.id(), run.seconds());
                runs.put(contender, run);
            }
            System.err.println();
            if (round == -warmUps) {
                timings.once.addAll(farBehind(runs));
                order.removeAll(timings.once);
            }
            if (round < 0) {
                runs.keySet().retainAll(timings.once);
            }
            runs.forEach(timings::add);
        }
        return timings;
    }

    /**
     * Subtracts each contender's fastest empty job. Many empty jobs take about 60 ms longer, so subtracting the median
     * would make short queries look too fast.
     */
    Timings netOf(Timings empty) {
        Map<Contender, List<Double>> net = new EnumMap<>(Contender.class);
        seconds.forEach((contender, own) -> net.put(
                contender,
                own.stream()
                        .map(taken -> Math.max(LEAST_NET_SECONDS, taken - empty.least(contender)))
                        .toList()));
        return new Timings(name, net, bytes, once);
    }

    double least(Contender contender) {
        return Collections.min(Objects.requireNonNull(seconds.get(contender)));
    }

    double medianBytes(Contender contender) {
        return new Samples(Objects.requireNonNull(bytes.get(contender))).median();
    }

    private void add(Contender contender, Run run) {
        seconds.computeIfAbsent(contender, first -> new ArrayList<>()).add(run.seconds());
        bytes.computeIfAbsent(contender, first -> new ArrayList<>()).add(run.bytes());
    }

    /** The peers that are so slow that no warm-up could make one of them the fastest. */
    private static List<Contender> farBehind(Map<Contender, Run> runs) {
        List<Map.Entry<Contender, Run>> peers = runs.entrySet().stream()
                .filter(run -> run.getKey().isFlinkPeer())
                .toList();
        double best = peers.stream()
                .mapToDouble(run -> run.getValue().seconds())
                .min()
                .orElse(0);
        return peers.stream()
                .filter(run -> run.getValue().seconds() > Math.max(SLOW_SECONDS, SLOW_FACTOR * best))
                .map(Map.Entry::getKey)
                .toList();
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

    private static Run time(Case work, Contender contender, Engine engine, Answer expected) {
        work.prepare(contender, engine);
        // Collect first, so that no engine pays for another's garbage.
        System.gc();
        double before = BytesRead.soFar();
        long start = System.nanoTime();
        Answer returned = work.run(contender, engine);
        Run taken = new Run((System.nanoTime() - start) / 1e9, BytesRead.soFar() - before);
        Answer answer = work.outcome(engine, returned);
        if (!answer.agreesWith(expected)) {
            throw new IllegalStateException("Wrong answer to %s from %s: %s, but the reference has %s"
                    .formatted(work.name(), contender.id(), answer, expected));
        }
        return taken;
    }
}
