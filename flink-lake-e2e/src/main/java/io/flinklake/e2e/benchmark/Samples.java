package io.flinklake.e2e.benchmark;

import java.util.Collections;
import java.util.List;

/** Repeated measurements of one thing. */
record Samples(List<Double> values) {
    double median() {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    double max() {
        return Collections.max(values);
    }
}
