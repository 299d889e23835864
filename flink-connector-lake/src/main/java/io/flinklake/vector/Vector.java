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

    /** The entries at the first {@code count} positions, which may repeat and be in any order. */
    public abstract Vector take(int[] positions, int count);

    /** Which entries are NULL; null if none is. The array must not be changed. */
    public final boolean @Nullable [] nullFlags() {
        return nulls;
    }

    final boolean @Nullable [] takeNulls(int[] positions, int count) {
        boolean[] flags = nulls;
        if (flags == null) {
            return null;
        }
        boolean[] taken = new boolean[count];
        boolean any = false;
        for (int i = 0; i < count; i++) {
            taken[i] = flags[positions[i]];
            any |= taken[i];
        }
        return any ? taken : null;
    }

    public final boolean mayHoldNull() {
        return nulls != null;
    }

    @Override
    public final boolean isNullAt(int i) {
        return nulls != null && nulls[i];
    }
}
