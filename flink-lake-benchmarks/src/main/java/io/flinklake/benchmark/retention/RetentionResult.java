package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.retention.RetentionJob.Leg;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What has been measured of one shape. */
record RetentionResult(RetentionShape shape, Map<Point, Long> bytes, Map<Point, List<Leg>> runs, Set<String> notes) {
    /** The histories whose state is measured, as multiples of the shortest. */
    static final List<Integer> PLOTTED = List.of(1, 2, 5, 10);

    static final int SHORT = 1;
    static final int LONG = 10;
    static final List<Integer> TIMED = List.of(SHORT, LONG);

    record Point(Contender contender, StateBackendKind backend, int history) {}

    RetentionResult(RetentionShape shape) {
        this(shape, new HashMap<>(), new HashMap<>(), new LinkedHashSet<>());
    }

    void add(Point point, Leg run) {
        runs.computeIfAbsent(point, first -> new ArrayList<>()).add(run);
    }

    Optional<Double> state(Point point) {
        return Optional.ofNullable(bytes.get(point)).map(Long::doubleValue);
    }

    /** The state's size on any backend that reached this history. A canonical savepoint is the same for all. */
    Optional<Double> state(Contender contender, int history) {
        return Stream.of(StateBackendKind.values())
                .flatMap(backend -> state(new Point(contender, backend, history)).stream())
                .findFirst();
    }

    Optional<Double> rate(Point point) {
        return Optional.ofNullable(runs.get(point))
                .map(legs -> new Samples(legs.stream().map(Leg::rowsPerSecond).toList()).median());
    }

    Optional<Leg> stopped(Point point) {
        return runs.getOrDefault(point, List.of()).stream().filter(Leg::stopped).findFirst();
    }
}
