package io.flinklake.benchmark;

import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The rows of a result, in no order. */
public record Answer(List<Row> rows) {
    /** Engines add floating-point numbers in different orders. */
    private static final double RELATIVE_TOLERANCE = 1e-9;

    public boolean agreesWith(Answer other) {
        List<Row> ours = sorted();
        List<Row> theirs = other.sorted();
        return ours.size() == theirs.size()
                && IntStream.range(0, ours.size()).allMatch(i -> sameRow(ours.get(i), theirs.get(i)));
    }

    @Override
    public String toString() {
        return rows.size() + " rows " + sorted().subList(0, Math.min(5, rows.size()));
    }

    private List<Row> sorted() {
        return rows.stream().sorted(Comparator.comparing(Row::toString)).toList();
    }

    private static boolean sameRow(Row a, Row b) {
        return a.getArity() == b.getArity()
                && IntStream.range(0, a.getArity()).allMatch(i -> sameValue(a.getField(i), b.getField(i)));
    }

    private static boolean sameValue(@Nullable Object a, @Nullable Object b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        if (a instanceof Double x && b instanceof Double y) {
            return x.equals(y) || Math.abs(x - y) <= RELATIVE_TOLERANCE * Math.min(Math.abs(x), Math.abs(y));
        }
        if (a instanceof Number && b instanceof Number) {
            // Engines widen sums to different types.
            return new BigDecimal(a.toString()).compareTo(new BigDecimal(b.toString())) == 0;
        }
        return a.equals(b);
    }
}
