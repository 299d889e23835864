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
 * What each measured run of one case took.
 *
 * @param bytes all that the process read meanwhile
 * @param once the peers that were too slow to be run again after their first run, which then counts
 */
record Timings(
        String name, Map<Contender, List<Double>> seconds, Map<Contender, List<Double>> bytes, Set<Contender> once) {
    private static final double SLOW_SECONDS = 15;
    private static final double SLOW_FACTOR = 4;

    /** A difference of two times means nothing below this. */
    static final double LEAST_NET_SECONDS = 0.01;

    private record Run(double seconds, double bytes) {}

    Timings(String name, Map<Contender, List<Double>> seconds) {
        this(name, seconds, Map.of(), Set.of());
    }

    /** Runs the case in rounds, each engine once a round, and checks every answer against the reference's. */
    static Timings measure(Case work, Map<Contender, Engine> engines, Engine reference, Options options) {
        List<Contender> order =
                new ArrayList<>(engines.keySet().stream().filter(work::suits).toList());
        Map<Contender, Answer> expected = work.expected(order, reference);
        if (expected.values().stream().anyMatch(answer -> answer.rows().isEmpty())) {
            throw new IllegalStateException("Invalid case " + work.name() + ": an empty answer proves nothing");
        }
        Timings timings = new Timings(
                work.name(), new EnumMap<>(Contender.class), new EnumMap<>(Contender.class), new HashSet<>());
        Random random = new Random(1);
        for (int round = -options.warmUps(); round < options.runs(); round++) {
            // No engine always follows the same one, whose compilations may still be under way.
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
            if (round == -options.warmUps()) {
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

    /** Less each contender's quickest empty job. Many take some 60 ms longer, and a median would flatter short queries. */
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

    /** No warming up would make one of these the fastest peer. */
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
        // So that nobody pays for another's garbage.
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
