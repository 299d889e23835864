package io.flinklake.expr;

import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A compiled condition. Each conjunct sees only the rows for which those before it were TRUE. */
public final class RowFilter {
    private final List<Kernel> conjuncts;

    RowFilter(List<Kernel> conjuncts) {
        this.conjuncts = conjuncts;
    }

    /** The positions of the rows that pass, in ascending order. */
    public int[] passing(RowBatch rows) {
        try {
            return passingAtOnce(rows);
        } catch (BytesVector.Full e) {
            int half = rows.size() / 2;
            return IntStream.concat(
                            Arrays.stream(passing(rows.slice(0, half))),
                            Arrays.stream(passing(rows.slice(half, rows.size())))
                                    .map(row -> half + row))
                    .toArray();
        }
    }

    private int[] passingAtOnce(RowBatch rows) {
        int[] positions = trueAt(conjuncts.get(0).longs(rows));
        for (int next = 1; next < conjuncts.size() && positions.length > 0; next++) {
            int[] kept = trueAt(conjuncts.get(next).longs(rows.keep(positions, positions.length)));
            for (int i = 0; i < kept.length; i++) {
                kept[i] = positions[kept[i]];
            }
            positions = kept;
        }
        return positions;
    }

    /** The positions of the entries that are TRUE. */
    public static int[] trueAt(LongVector truths) {
        long[] values = truths.values();
        boolean[] nulls = truths.nullFlags();
        int[] positions = new int[truths.size()];
        int count = 0;
        for (int i = 0; i < positions.length; i++) {
            positions[count] = i;
            count += nulls != null && nulls[i] ? 0 : (int) values[i];
        }
        return count == positions.length ? positions : Arrays.copyOf(positions, count);
    }
}
