package io.flinklake.vector;

import static java.util.Objects.requireNonNull;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.columnar.vector.BytesColumnVector;
import org.apache.flink.table.data.columnar.vector.DecimalColumnVector;
import org.apache.flink.table.data.columnar.vector.TimestampColumnVector;
import org.jspecify.annotations.Nullable;

/**
 * A vector for every type whose {@link SortableValues sortable form} is a byte string. Its entries are slices of one
 * array. As long as all entries come from one dictionary, the vector shares that dictionary's array, and keeps
 * the entries' ids in it.
 */
public final class BytesVector extends LeafVector
        implements BytesColumnVector, DecimalColumnVector, TimestampColumnVector {
    private static final byte[] NO_BYTES = {};
    private static final int[] NO_IDS = {};

    private byte[] data = NO_BYTES;
    private int used;
    private int mostBytes = Integer.MAX_VALUE;
    private boolean borrowed;
    private int[] starts;
    private int[] lengths;
    private MemorySegment @Nullable [] segments;
    private @Nullable BytesVector dictionary;
    private int[] ids = NO_IDS;

    /** Thrown when a vector would exceed its {@link #limitTo limit}. The vector cannot be used afterwards. */
    public static final class Full extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Full() {
            super(null, null, false, false);
        }
    }

    public BytesVector(int capacity) {
        starts = new int[capacity];
        lengths = new int[capacity];
    }

    /** A vector of {@code size} zeroed entries of one width, to be written through {@link #data}. */
    public static BytesVector ofWidth(int width, int size) {
        BytesVector vector = new BytesVector(size);
        vector.appendSlices(vector.allocate(Math.multiplyExact(width, size), size), width, size);
        return vector;
    }

    /**
     * The vector that all entries come from, or null. Entries with the same {@link #ids id} are equal, so a result
     * can be computed once for each id. A dictionary may grow, and may hold a value twice.
     */
    public @Nullable BytesVector dictionary() {
        return dictionary;
    }

    /** Each entry's position in the {@link #dictionary}. That of a NULL is arbitrary. */
    public int[] ids() {
        return ids;
    }

    @Override
    public BytesVector take(int[] positions, int count) {
        BytesVector taken = new BytesVector(count);
        taken.size = count;
        taken.data = data;
        taken.borrowed = true;
        taken.nulls = takeNulls(positions, count);
        for (int i = 0; i < count; i++) {
            taken.starts[i] = starts[positions[i]];
            taken.lengths[i] = lengths[positions[i]];
        }
        if (dictionary != null) {
            taken.dictionary = dictionary;
            taken.ids = new int[count];
            for (int i = 0; i < count; i++) {
                taken.ids[i] = ids[positions[i]];
            }
        }
        return taken;
    }

    /** Like {@link #take}, with this vector as the dictionary of the result. Its entries must never change. */
    public BytesVector lookUp(int[] positions, int count) {
        BytesVector taken = take(positions, count);
        taken.dictionary = this;
        taken.ids = Arrays.copyOf(positions, count);
        return taken;
    }

    /** Limits the bytes that this vector may hold of its own. */
    public void limitTo(int bytes) {
        mostBytes = bytes;
    }

    /** The backing array, which {@link #allocate} may replace. */
    public byte[] data() {
        return data;
    }

    public int start(int i) {
        return starts[i];
    }

    public int length(int i) {
        return lengths[i];
    }

    /** The sum of the entries' lengths. */
    public long totalLength() {
        long total = 0;
        for (int i = 0; i < size; i++) {
            total += lengths[i];
        }
        return total;
    }

    public void set(int i, int start, int length) {
        starts[i] = start;
        lengths[i] = length;
    }

    /** Reserves bytes for {@code count} entries that are about to be appended, and returns their offset. */
    public int allocate(int length, int count) {
        if (borrowed) {
            takeCopy();
        }
        int at = used;
        used = Math.addExact(used, length);
        // Keep one byte spare: if a value fills the whole array, Flink hands out the array instead of a copy.
        if (used >= data.length) {
            if (used > mostBytes) {
                throw new Full();
            }
            long expected = (long) used * Math.max(capacity(), size + count) / Math.max(1, size + count);
            long generous = Math.max(Math.min(expected + expected / 16, 8L * used), data.length * 3L / 2);
            data = Arrays.copyOf(data, (int)
                    Math.min(Math.max(Math.min(generous, mostBytes), used + 1L), Integer.MAX_VALUE - 8));
            segments = null;
        }
        return at;
    }

    /** Appends entries of one width that lie side by side in {@link #data}. */
    public void appendSlices(int offset, int width, int count) {
        int at = extend(count);
        for (int i = 0; i < count; i++) {
            set(at + i, offset + i * width, width);
        }
    }

    public void append(byte[] source, int from, int length) {
        int offset = allocate(length, 1);
        System.arraycopy(source, from, data, offset, length);
        appendSlices(offset, length, 1);
    }

    @Override
    public void appendAll(LeafVector source, int[] positions, int count) {
        BytesVector from = (BytesVector) source;
        if (!borrow(from)) {
            for (int i = 0; i < count; i++) {
                append(from.data, from.starts[positions[i]], from.lengths[positions[i]]);
            }
            return;
        }
        int at = extend(count);
        for (int i = 0; i < count; i++) {
            set(at + i, from.starts[positions[i]], from.lengths[positions[i]]);
        }
        if (at == 0) {
            dictionary = from;
            ids = new int[capacity()];
        }
        if (from.equals(dictionary)) {
            System.arraycopy(positions, 0, ids, at, count);
        } else {
            dictionary = null;
        }
    }

    @Override
    public void appendRun(LeafVector source, int from, int count) {
        BytesVector other = (BytesVector) source;
        for (int i = from; i < from + count; i++) {
            append(other.data, other.starts[i], other.lengths[i]);
        }
    }

    @Override
    public void clear() {
        super.clear();
        dictionary = null;
        used = 0;
    }

    @Override
    public @Nullable SortableValue sortableValue(int i) {
        return isNullAt(i) ? null : SortableValue.of(copyOf(i));
    }

    @Override
    public int compare(int i, LeafVector vector, int j) {
        BytesVector other = (BytesVector) vector;
        int start = other.starts[j];
        return Arrays.compareUnsigned(
                data, starts[i], starts[i] + lengths[i], other.data, start, start + other.lengths[j]);
    }

    @Override
    void appendValue(SortableValue value) {
        append(value.asBytes(), 0, value.asBytes().length);
    }

    @Override
    public long heapSize() {
        return (borrowed ? 0L : data.length) + 2L * Integer.BYTES * capacity();
    }

    public byte[] copyOf(int i) {
        return Arrays.copyOfRange(data, starts[i], starts[i] + lengths[i]);
    }

    public StringData getString(int i) {
        if (segments == null) {
            segments = new MemorySegment[] {MemorySegmentFactory.wrap(data)};
        }
        return BinaryStringData.fromAddress(segments, starts[i], lengths[i]);
    }

    @Override
    public Bytes getBytes(int i) {
        return new Bytes(data, starts[i], lengths[i]);
    }

    @Override
    public DecimalData getDecimal(int i, int precision, int scale) {
        BigDecimal value = new BigDecimal(SortableValues.toWideDecimal(data, starts[i]), scale);
        return requireNonNull(DecimalData.fromBigDecimal(value, precision, scale));
    }

    @Override
    public TimestampData getTimestamp(int i, int precision) {
        return SortableValues.toNanoTimestamp(data, starts[i]);
    }

    @Override
    int capacity() {
        return starts.length;
    }

    @Override
    void resize(int capacity) {
        starts = Arrays.copyOf(starts, capacity);
        lengths = Arrays.copyOf(lengths, capacity);
        ids = dictionary == null ? NO_IDS : Arrays.copyOf(ids, capacity);
    }

    @Override
    void fill(SortableValue value) {
        used = value.asBytes().length;
        data = Arrays.copyOf(value.asBytes(), used + 1);
        Arrays.fill(lengths, used);
    }

    @Override
    void move(int from, int to) {
        set(to, starts[from], lengths[from]);
        if (dictionary != null) {
            ids[to] = ids[from];
        }
    }

    @Override
    void erase(int i) {
        set(i, 0, 0);
    }

    @Override
    void gather(int at, int[] rows, int from, int to) {
        int shift = at - rows[from];
        for (int i = from; i < to; i++) {
            move(shift + rows[i], at + i - from);
        }
    }

    /**
     * Tries to share the source's array instead of copying from it, and returns whether it is shared. Sharing can start
     * only while this vector has no bytes of its own.
     */
    private boolean borrow(BytesVector source) {
        if (!borrowed && used == 0) {
            data = source.data;
            borrowed = true;
            segments = null;
        }
        return borrowed && data == source.data;
    }

    private void takeCopy() {
        byte[] lent = data;
        dictionary = null;
        borrowed = false;
        data = NO_BYTES;
        long total = totalLength();
        if (total > mostBytes) {
            throw new Full();
        }
        int offset = allocate((int) total, 0);
        for (int i = 0; i < size; i++) {
            System.arraycopy(lent, starts[i], data, offset, lengths[i]);
            starts[i] = offset;
            offset += lengths[i];
        }
    }
}
