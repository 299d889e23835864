package io.flinklake.benchmark;

import java.util.Collections;
import java.util.List;

/** Repeated measurements of one thing. */
public record Samples(List<Double> values) {
    public double median() {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    public double max() {
        return Collections.max(values);
    }
}
