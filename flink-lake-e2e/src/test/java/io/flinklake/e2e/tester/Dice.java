package io.flinklake.e2e.tester;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The tester's only source of chance, so that a seed decides all that it generates. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    boolean percent(int chance) {
        return random.nextInt(100) < chance;
    }

    /** Both ends are included. */
    int between(int least, int greatest) {
        return random.nextInt(least, greatest + 1);
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    <T> List<T> times(int count, Supplier<T> next) {
        return Stream.generate(next).limit(count).toList();
    }

    /** Begins a choice between alternatives, of which only the chosen one is generated. */
    <T> Choice<T> either(int weight, Supplier<T> first) {
        return new Choice<T>().or(weight, first);
    }

    final class Choice<T> {
        private final List<Supplier<T>> lots = new ArrayList<>();

        /** A weight of 0 rules the alternative out. */
        Choice<T> or(int weight, Supplier<T> alternative) {
            lots.addAll(Collections.nCopies(weight, alternative));
            return this;
        }

        T roll() {
            return pick(lots).get();
        }
    }
}
