package io.flinklake.vector;

import io.flinklake.value.SortableValue;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An immutable batch of rows from one row group, in file order, with one vector for each column. */
public final class Batch {
    private final List<Vector> columns;
    private final long firstRow;
    private final int[] rows;
    private final long bytes;

    public Batch(List<Vector> columns, long firstRow, int[] rows, long bytes) {
        this.bytes = bytes;
        this.columns = columns;
        this.firstRow = firstRow;
        this.rows = rows;
    }

    public int size() {
        return rows.length;
    }

    public List<Vector> columns() {
        return columns;
    }

    public Batch withColumns(List<Vector> others) {
        return new Batch(others, firstRow, rows, bytes);
    }

    /** The rows at the first {@code count} positions, which must ascend. An empty vector, of a column that was not read, stays so. */
    public Batch take(int[] positions, int count) {
        int[] taken = new int[count];
        Arrays.setAll(taken, i -> rows[positions[i]]);
        return new Batch(
                columns.stream()
                        .map(column -> column.size() == 0 ? column : column.take(positions, count))
                        .toList(),
                firstRow,
                taken,
                bytes);
    }

    /** A row's position in its file. */
    public long position(int row) {
        return firstRow + rows[row];
    }

    public LongVector positions() {
        LongVector positions = new LongVector(size());
        positions.extend(size());
        Arrays.setAll(positions.values(), this::position);
        return positions;
    }

    /** The values of a row whose columns are all primitive, with null for NULL. */
    public List<@Nullable SortableValue> sortableValues(int row) {
        @Nullable SortableValue[] keys = new SortableValue[columns.size()];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = ((LeafVector) columns.get(i)).sortableValue(row);
        }
        return Arrays.asList(keys);
    }

    public int rowInGroup(int row) {
        return rows[row];
    }

    /** The heap that the batch's values take, without those that it shares with a dictionary. */
    public long bytes() {
        return bytes;
    }
}
