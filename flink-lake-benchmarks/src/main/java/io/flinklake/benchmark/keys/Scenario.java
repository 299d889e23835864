package io.flinklake.benchmark.keys;

import java.util.ArrayList;
import java.util.List;

/** One case of the suite. A large table has ten times {@code --rows}. */
record Scenario(KeyKind keys, boolean large, int partitions, int parallelism) {
    static final List<Scenario> ALL = all();

    static Scenario named(String name) {
        return ALL.stream().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
    }

    String name() {
        return keys.id()
                + (large ? "-large" : "")
                + (partitions > 1 ? "-" + partitions + "-partitions" : "")
                + (parallelism > 1 ? "-parallel" : "");
    }

    KeyedRows data(long rows) {
        return new KeyedRows(keys, large ? 10 * rows : rows, partitions);
    }

    private static List<Scenario> all() {
        List<Scenario> all = new ArrayList<>();
        for (boolean large : List.of(false, true)) {
            for (KeyKind keys : KeyKind.values()) {
                for (int partitions : List.of(1, 100, 1000)) {
                    all.add(new Scenario(keys, large, partitions, 1));
                    all.add(new Scenario(keys, large, partitions, 2));
                }
            }
        }
        return List.copyOf(all);
    }
}
