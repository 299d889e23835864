package io.flinklake.vector;

import java.util.List;
import org.apache.flink.table.data.columnar.ColumnarRowData;
import org.apache.flink.table.data.columnar.vector.ColumnVector;
import org.apache.flink.table.data.columnar.vector.RowColumnVector;
import org.apache.flink.table.data.columnar.vector.VectorizedColumnBatch;
import org.jspecify.annotations.Nullable;

/** A vector of ROW values: one vector for each field. */
public final class RowVector extends Vector implements RowColumnVector {
    private final List<Vector> vectors;
    private final VectorizedColumnBatch fields;

    public RowVector(int size, boolean @Nullable [] nulls, List<Vector> fields) {
        super(size, nulls);
        this.vectors = fields;
        this.fields = new VectorizedColumnBatch(fields.toArray(new ColumnVector[0]));
    }

    @Override
    public ColumnarRowData getRow(int i) {
        return new ColumnarRowData(fields, i);
    }

    @Override
    public Vector take(int[] positions, int count) {
        return new RowVector(
                count,
                takeNulls(positions, count),
                vectors.stream().map(field -> field.take(positions, count)).toList());
    }
}
