package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.hash.KeyTable;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** The rows of a join's build side. Those with equal keys are linked in a chain. */
final class JoinTable {
    static final int END = -1;

    private final List<Join.Key> keys;
    private final KeyTable codes;
    private final RowBuffer rows;
    private final boolean keepsDuplicates;

    /** The first row of each key, and the row after each row. */
    private int[] heads = {};

    private int[] links = {};

    /** Rows that are left out of the chains from now on; null while there is none. */
    private boolean @Nullable [] retired;

    /** @param keepsDuplicates false if it only matters whether a key occurs */
    JoinTable(Join join, List<LogicalType> types, BitSet columns, boolean keepsDuplicates) {
        this.keys = join.keys();
        this.codes = new KeyTable(Expr.types(join.leftKeys()));
        this.rows = new RowBuffer(types, columns);
        this.keepsDuplicates = keepsDuplicates;
    }

    RowBuffer rows() {
        return rows;
    }

    long heapSize() {
        return codes.heapSize() + rows.heapSize() + (long) Integer.BYTES * (heads.length + links.length);
    }

    void add(RowBatch added, List<LeafVector> keyColumns) {
        int[] found = codes.add(keyColumns, added.size());
        heads = grown(heads, codes.size());
        int first = rows.size();
        links = grown(links, keepsDuplicates ? first + found.length : 1);
        boolean[] matchless = matchless(keyColumns, found.length);
        for (int i = 0; i < found.length; i++) {
            if (matchless[i]) {
                continue;
            }
            if (keepsDuplicates) {
                links[first + i] = heads[found[i]];
            }
            heads[found[i]] = keepsDuplicates ? first + i : 0;
        }
        if (keepsDuplicates) {
            rows.append(added);
        }
    }

    /** For each probing row, the first row with its key, or {@link #END}. */
    int[] firstMatches(List<LeafVector> keyColumns, int size) {
        int[] found = codes.find(keyColumns, size);
        for (int i = 0; i < size; i++) {
            int code = found[i];
            if (code != KeyTable.ABSENT && retired != null) {
                heads[code] = skipRetired(heads[code], retired);
            }
            found[i] = code == KeyTable.ABSENT ? END : heads[code];
        }
        return found;
    }

    int nextMatch(int row) {
        if (retired != null) {
            links[row] = skipRetired(links[row], retired);
        }
        return links[row];
    }

    /** Leaves out the rows whose flag is set, now or later. */
    void retire(boolean[] flags) {
        retired = flags;
    }

    /** Runtime filters for the other side, whose key expressions are given. */
    List<KeyFilter> filters(List<Expr> probing) {
        return IntStream.range(0, keys.size())
                .filter(i ->
                        !probing.get(i).canFail() && !probing.get(i).inputs().isEmpty())
                .mapToObj(i -> new KeyFilter(
                        probing.get(i), new KeySet(codes.values(i), keys.get(i).nullEqualsNull()), true))
                .toList();
    }

    private int skipRetired(int first, boolean[] flags) {
        int row = first;
        while (row != END && flags[row]) {
            row = links[row];
        }
        return row;
    }

    /** The rows with a NULL key that equals nothing. */
    private boolean[] matchless(List<LeafVector> keyColumns, int size) {
        boolean[] matchless = new boolean[size];
        for (int key = 0; key < keys.size(); key++) {
            boolean[] nulls =
                    keys.get(key).nullEqualsNull() ? null : keyColumns.get(key).nullFlags();
            for (int i = 0; nulls != null && i < size; i++) {
                matchless[i] |= nulls[i];
            }
        }
        return matchless;
    }

    private static int[] grown(int[] array, int needed) {
        if (needed <= array.length) {
            return array;
        }
        int[] longer = Arrays.copyOf(array, Math.max(needed, array.length + array.length / 2));
        Arrays.fill(longer, array.length, longer.length, END);
        return longer;
    }
}
