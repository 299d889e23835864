package io.flinklake.vector;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.util.Arrays;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A vector of a primitive type. It is first filled with values as Parquet stores them, and then converted to
 * {@link SortableValue sortable values}, which its getters expect. Only two subclasses serve all types, which keeps
 * virtual calls cheap.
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

    @Override
    public abstract LeafVector take(int[] positions, int count);

    /** Appends a copy of each entry of a vector of the same class, NULLs included. */
    public final void appendCopy(LeafVector source) {
        int at = size;
        appendRun(source, 0, source.size);
        if (source.nulls != null) {
            System.arraycopy(source.nulls, 0, nulls(), at, source.size);
        }
    }

    public final void setNull(int i) {
        erase(i);
        nulls()[i] = true;
    }

    /** The entry, or null for NULL. */
    public abstract @Nullable SortableValue sortableValue(int i);

    /** Appends the source's entries at the given positions. The source must hold no NULL. */
    public abstract void appendAll(LeafVector source, int[] positions, int count);

    /** Appends consecutive entries of the source, which must hold no NULL. */
    public abstract void appendRun(LeafVector source, int from, int count);

    /** Compares two entries that are not NULL. */
    public final int compare(int i, int j) {
        return compare(i, this, j);
    }

    /** Compares an entry with one of another vector of the same class. Neither may be NULL. */
    public abstract int compare(int i, LeafVector other, int j);

    /** Appends an entry, or NULL for null. */
    public final void append(@Nullable SortableValue value) {
        if (value != null) {
            appendValue(value);
        } else {
            setNull(extend(1));
        }
    }

    /** The approximate heap size of the entries, in bytes. */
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

    /**
     * Inserts NULLs among the densely packed entries from {@code at} on, so that they fill {@code slots} positions. The
     * entries move to the slots whose definition level is {@code present}, and the other slots become NULL.
     */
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

    /**
     * Keeps only the rows listed in {@code rows[from..to)}, and drops those between them. The entries from {@code at}
     * on must hold consecutive rows, starting with row {@code rows[from]}.
     */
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
