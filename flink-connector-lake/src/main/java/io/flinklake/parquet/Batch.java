package io.flinklake.parquet;

import io.flinklake.parquet.vector.LongVector;
import io.flinklake.parquet.vector.Vector;
import java.util.Arrays;
import java.util.List;

/** Some rows of one row group, in file order, as one vector for each column. It does not change. */
public final class Batch {
    private final List<Vector> columns;
    private final long firstRow;
    private final int[] rows;

    Batch(List<Vector> columns, long firstRow, int[] rows) {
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

    int rowInGroup(int row) {
        return rows[row];
    }
}
