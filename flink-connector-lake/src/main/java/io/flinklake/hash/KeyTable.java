package io.flinklake.hash;

import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Numbers the distinct keys of rows from 0, in the order in which they first occur. NULL equals NULL. Each column's
 * values get codes of their own, and each further column's code is paired with the code of the columns before it:
 *
 * <pre>code(a, b, c) = code(pair(code(pair(code(a), code(b))), code(c)))</pre>
 *
 * So only single longs and single strings are ever hashed, and a dictionary column is looked up by its ids.
 */
public final class KeyTable {
    /** The code of a key that is not in the table. */
    public static final int ABSENT = Codes.ABSENT;

    private final List<Codes> columns;
    private final List<PairCodes> pairs;
    private int size;

    /** Each column's vectors must be in the {@link SortableValues sortable form} of its type. */
    public KeyTable(List<LogicalType> types) {
        columns = types.stream()
                .<Codes>map(type -> SortableValues.areBytes(type) ? new BytesCodes() : new LongCodes())
                .toList();
        pairs = types.stream().skip(1).map(type -> new PairCodes()).toList();
    }

    /** The number of distinct keys. */
    public int size() {
        return size;
    }

    /** The code of each row's key. New keys are added. */
    public int[] add(List<LeafVector> keys, int rows) {
        int[] codes = codes(keys, rows, true);
        size = columns.isEmpty()
                ? Math.max(size, Math.min(1, rows))
                : pairs.isEmpty()
                        ? values(0).size()
                        : pairs.get(pairs.size() - 1).size();
        return codes;
    }

    /** The code of each row's key, or {@link #ABSENT}. */
    public int[] find(List<LeafVector> keys, int rows) {
        int[] codes = codes(keys, rows, false);
        if (size == 0) {
            Arrays.fill(codes, ABSENT);
        }
        return codes;
    }

    /** The distinct values of one key column. */
    public LeafVector values(int column) {
        return columns.get(column).values();
    }

    /** The keys that have these codes. */
    public List<LeafVector> keys(int[] codes) {
        LeafVector[] keys = new LeafVector[columns.size()];
        int[] earlier = codes.clone();
        for (int column = keys.length - 1; column >= 0; column--) {
            int[] own = earlier;
            if (column > 0) {
                own = new int[codes.length];
                PairCodes paired = pairs.get(column - 1);
                for (int i = 0; i < own.length; i++) {
                    own[i] = paired.second(earlier[i]);
                    earlier[i] = paired.first(earlier[i]);
                }
            }
            keys[column] = values(column) instanceof BytesVector strings
                    ? strings.lookUp(own, own.length)
                    : values(column).take(own, own.length);
        }
        return List.of(keys);
    }

    public long heapSize() {
        long bytes = 0;
        for (int i = 0; i < columns.size(); i++) {
            bytes += columns.get(i).heapSize() + (i == 0 ? 0 : pairs.get(i - 1).heapSize());
        }
        return bytes;
    }

    private int[] codes(List<LeafVector> keys, int rows, boolean adds) {
        int[] codes = columns.isEmpty() ? new int[rows] : columns.get(0).of(keys.get(0), adds);
        for (int column = 1; column < columns.size(); column++) {
            int[] own = columns.get(column).of(keys.get(column), adds);
            codes = pairs.get(column - 1).of(codes, own, values(column).size(), adds);
        }
        return codes;
    }
}
