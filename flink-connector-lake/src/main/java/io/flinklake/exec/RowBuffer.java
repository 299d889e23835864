package io.flinklake.exec;

import io.flinklake.expr.Decimals;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;

/** A growing copy of some primitive columns of many rows. */
final class RowBuffer {
    /** All strings of a column lie in one array. Growing it needs this many times its size once more, in one piece. */
    private static final long GROWTH = 2;

    private final List<LogicalType> types;
    private final int[] kept;
    private final LeafVector[] columns;
    private int size;

    RowBuffer(List<LogicalType> types, BitSet kept) {
        this.types = types;
        this.kept = kept.stream().toArray();
        this.columns = types.stream().map(type -> LeafVector.empty(type, 0)).toArray(LeafVector[]::new);
    }

    int size() {
        return size;
    }

    void append(RowBatch rows) {
        for (int column : kept) {
            columns[column].appendCopy(Decimals.sortable((LeafVector) rows.column(column), types.get(column)));
        }
        size += rows.size();
    }

    /** The rows at the first {@code count} positions. The array must not change afterwards. */
    RowBatch take(int[] positions, int count) {
        return new RowBatch(
                count,
                columns.length,
                index -> columns[index] instanceof BytesVector strings
                        ? strings.lookUp(positions, count)
                        : columns[index].take(positions, count));
    }

    long heapSize() {
        long bytes = 0;
        for (int column : kept) {
            bytes += columns[column].heapSize()
                    + (columns[column] instanceof BytesVector strings ? GROWTH * strings.data().length : 0);
        }
        return bytes;
    }
}
