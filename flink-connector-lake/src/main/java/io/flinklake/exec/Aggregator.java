package io.flinklake.exec;

import io.flinklake.expr.TermValues;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.List;

/** Runs an {@link Aggregation} over everything that one reader scans. It is not thread-safe. */
public final class Aggregator {
    /** Flink's local aggregate gives up at about as many distinct keys. */
    private static final int MOST_GROUPS = 1 << 18;

    private static final long MOST_BYTES = 32 << 20;

    private final Aggregation aggregation;
    private final List<ColumnRef> columns;
    private Groups groups;
    private List<Accumulator> accumulators;

    /**
     * Creates an aggregator with no groups.
     *
     * @param columns the column that each vector of a batch holds
     */
    public Aggregator(Aggregation aggregation, List<ColumnRef> columns) {
        this.aggregation = aggregation;
        this.columns = columns;
        this.groups = new Groups(aggregation.keys());
        this.accumulators = newAccumulators();
    }

    public void add(List<Vector> batch, int size) {
        TermValues values = new TermValues(columns, batch, size);
        int[] numbers =
                groups.number(aggregation.keys().stream().map(values::of).toArray(LeafVector[]::new), size);
        for (Accumulator accumulator : accumulators) {
            accumulator.add(values.of(accumulator.partial.argument()), numbers, groups.count());
        }
    }

    public int groupCount() {
        return groups.count();
    }

    /** Whether the aggregator has reached its group or memory limit, and should be drained before the next batch. */
    public boolean isFull() {
        long bytes = groups.heapSize()
                + accumulators.stream().mapToLong(Accumulator::heapSize).sum();
        return groups.count() >= MOST_GROUPS || bytes >= MOST_BYTES;
    }

    /** Returns one row for each group, and resets the aggregator. */
    public List<Vector> drain() {
        List<Vector> rows = new ArrayList<>(groups.keys());
        accumulators.forEach(accumulator -> rows.add(accumulator.results(groups.count())));
        groups = new Groups(aggregation.keys());
        accumulators = newAccumulators();
        return rows;
    }

    private List<Accumulator> newAccumulators() {
        return aggregation.partials().stream().map(Accumulator::of).toList();
    }
}
