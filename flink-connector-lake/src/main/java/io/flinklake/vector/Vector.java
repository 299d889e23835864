package io.flinklake.vector;

import org.apache.flink.table.data.columnar.vector.ColumnVector;
import org.jspecify.annotations.Nullable;

/** A column of a batch. Once a batch is handed out, its vectors do not change. */
public abstract class Vector implements ColumnVector {
    /** Null while no entry is NULL, which spares the common case a second array. */
    boolean @Nullable [] nulls;

    int size;

    Vector(int size, boolean @Nullable [] nulls) {
        this.size = size;
        this.nulls = nulls;
    }

    public final int size() {
        return size;
    }

    public final boolean mayHoldNull() {
        return nulls != null;
    }

    @Override
    public final boolean isNullAt(int i) {
        return nulls != null && nulls[i];
    }
}
