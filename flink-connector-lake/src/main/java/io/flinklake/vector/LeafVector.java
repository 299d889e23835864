package io.flinklake.vector;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.util.Arrays;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A vector of a primitive type. It is filled with stored values and then converted to {@link SortableValue keys}, the form that
 * its getters expect. Two classes serve all types, which keeps calls to them cheap.
 */
public abstract sealed class LeafVector extends Vector permits LongVector, BytesVector {
    LeafVector() {
        super(0, null);
    }

    public static LeafVector empty(LogicalType type, int capacity) {
        return SortableValues.areBytes(type) ? new BytesVector(capacity) : new LongVector(capacity);
    }

    /** A vector of {@code size} equal entries. */
    public static LeafVector constant(LogicalType type, @Nullable SortableValue value, int size) {
        LeafVector vector = empty(type, size);
        vector.size = size;
        if (value == null) {
            Arrays.fill(vector.nulls(), true);
        } else {
            vector.fill(value);
        }
        return vector;
    }

    /** The entry, or null for NULL. */
    public abstract @Nullable SortableValue key(int i);

    /** Appends the entries of a vector without NULLs that stand at the given positions. */
    public abstract void appendAll(LeafVector source, int[] positions, int count);

    /** Appends a run of entries of a vector without NULLs. */
    public abstract void appendRun(LeafVector source, int from, int count);

    /** Compares two entries that are not NULL. */
    public final int compare(int i, int j) {
        return compare(i, this, j);
    }

    /** The same with an entry of another vector of this class. */
    public abstract int compare(int i, LeafVector other, int j);

    /** Appends an entry, or NULL for null. */
    public final void append(@Nullable SortableValue value) {
        if (value != null) {
            appendValue(value);
        } else {
            int at = extend(1);
            erase(at);
            nulls()[at] = true;
        }
    }

    /** The heap that the entries take, roughly. */
    public abstract long heapSize();

    abstract int capacity();

    abstract void resize(int capacity);

    abstract void fill(SortableValue value);

    abstract void appendValue(SortableValue value);

    abstract void move(int from, int to);

    abstract void erase(int i);

    abstract void gather(int at, int[] rows, int from, int to);

    public void clear() {
        size = 0;
        nulls = null;
    }

    /** Makes room for more entries, which the caller has to set, and returns the position of the first. */
    public final int extend(int count) {
        int at = size;
        size = Math.addExact(size, count);
        if (size > capacity()) {
            resize(Math.max(size, capacity() + capacity() / 2));
            if (nulls != null) {
                nulls = Arrays.copyOf(nulls, capacity());
            }
        }
        return at;
    }

    /** Spreads the entries from {@code at} on over {@code slots} positions: those whose level is {@code present}. */
    public final void spread(int at, int[] levels, int slots, int present) {
        int next = size - 1;
        extend(at + slots - size);
        boolean[] isNull = nulls();
        for (int slot = slots - 1; at + slot > next; slot--) {
            if (levels[slot] == present) {
                move(next--, at + slot);
            } else {
                isNull[at + slot] = true;
                erase(at + slot);
            }
        }
    }

    /** The entries from {@code at} on are the rows from {@code rows[from]} on. Keeps only the listed rows. */
    public final void retain(int at, int[] rows, int from, int to) {
        gather(at, rows, from, to);
        int kept = at + to - from;
        if (nulls != null) {
            int shift = at - rows[from];
            for (int i = from; i < to; i++) {
                nulls[at + i - from] = nulls[shift + rows[i]];
            }
            Arrays.fill(nulls, kept, size, false);
        }
        size = kept;
    }

    /** Makes NULL each entry that is NULL in another vector of the same size. */
    public final void addNullsOf(Vector other) {
        if (other.nulls != null) {
            boolean[] isNull = nulls();
            for (int i = 0; i < size; i++) {
                isNull[i] |= other.nulls[i];
            }
        }
    }

    private boolean[] nulls() {
        if (nulls == null) {
            nulls = new boolean[capacity()];
        }
        return nulls;
    }
}
