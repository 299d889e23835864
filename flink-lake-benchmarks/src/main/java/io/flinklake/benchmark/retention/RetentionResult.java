package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Contender;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What has been measured of one shape. */
record RetentionResult(RetentionShape shape, Map<Point, Long> bytes, Set<String> notes) {
    /** The histories whose state is measured, as multiples of the shortest. */
    static final List<Integer> PLOTTED = List.of(1, 2, 5, 10);

    static final int SHORT = 1;
    static final int LONG = 10;

    record Point(Contender contender, int history) {}

    RetentionResult(RetentionShape shape) {
        this(shape, new HashMap<>(), new LinkedHashSet<>());
    }

    Optional<Double> state(Contender contender, int history) {
        return Optional.ofNullable(bytes.get(new Point(contender, history))).map(Long::doubleValue);
    }
}
