package io.flinklake.vector;

import static java.util.Objects.requireNonNull;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.util.Arrays;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.columnar.vector.BooleanColumnVector;
import org.apache.flink.table.data.columnar.vector.ByteColumnVector;
import org.apache.flink.table.data.columnar.vector.DecimalColumnVector;
import org.apache.flink.table.data.columnar.vector.DoubleColumnVector;
import org.apache.flink.table.data.columnar.vector.FloatColumnVector;
import org.apache.flink.table.data.columnar.vector.IntColumnVector;
import org.apache.flink.table.data.columnar.vector.LongColumnVector;
import org.apache.flink.table.data.columnar.vector.ShortColumnVector;
import org.apache.flink.table.data.columnar.vector.TimestampColumnVector;
import org.jspecify.annotations.Nullable;

/**
 * A vector for every type whose {@link SortableValues sortable form} is a long. The long of a NULL entry is arbitrary.
 * A computed decimal of more than 18 digits is also held in one, as long as all its unscaled values fit.
 */
public final class LongVector extends LeafVector
        implements BooleanColumnVector,
                ByteColumnVector,
                ShortColumnVector,
                IntColumnVector,
                LongColumnVector,
                FloatColumnVector,
                DoubleColumnVector,
                DecimalColumnVector,
                TimestampColumnVector {
    private long[] values;

    public LongVector(int capacity) {
        values = new long[capacity];
    }

    /** Wraps the arrays without copying them. They may be longer than {@code size}. */
    public LongVector(long[] values, int size, boolean @Nullable [] nulls) {
        this.values = values;
        this.size = size;
        this.nulls = nulls;
    }

    @Override
    public LongVector take(int[] positions, int count) {
        long[] from = values;
        long[] taken = new long[count];
        for (int i = 0; i < count; i++) {
            taken[i] = from[positions[i]];
        }
        return new LongVector(taken, count, takeNulls(positions, count));
    }

    /** The backing array, which {@link #extend} may replace. */
    public long[] values() {
        return values;
    }

    @Override
    public @Nullable SortableValue sortableValue(int i) {
        return isNullAt(i) ? null : SortableValue.of(values[i]);
    }

    @Override
    public void appendAll(LeafVector source, int[] positions, int count) {
        long[] from = ((LongVector) source).values;
        int at = extend(count);
        long[] to = values;
        for (int i = 0; i < count; i++) {
            to[at + i] = from[positions[i]];
        }
    }

    @Override
    public void appendRun(LeafVector source, int from, int count) {
        int at = extend(count);
        System.arraycopy(((LongVector) source).values, from, values, at, count);
    }

    @Override
    public int compare(int i, LeafVector other, int j) {
        return Long.compare(values[i], ((LongVector) other).values[j]);
    }

    @Override
    void appendValue(SortableValue value) {
        int at = extend(1);
        values[at] = value.asLong();
    }

    @Override
    public long heapSize() {
        return (long) values.length * Long.BYTES;
    }

    @Override
    int capacity() {
        return values.length;
    }

    @Override
    void resize(int capacity) {
        values = Arrays.copyOf(values, capacity);
    }

    @Override
    void fill(SortableValue value) {
        Arrays.fill(values, value.asLong());
    }

    @Override
    void move(int from, int to) {
        values[to] = values[from];
    }

    @Override
    void erase(int i) {
        values[i] = 0;
    }

    @Override
    void gather(int at, int[] rows, int from, int to) {
        int shift = at - rows[from];
        for (int i = from; i < to; i++) {
            values[at + i - from] = values[shift + rows[i]];
        }
    }

    @Override
    public boolean getBoolean(int i) {
        return values[i] != 0;
    }

    @Override
    public byte getByte(int i) {
        return (byte) values[i];
    }

    @Override
    public short getShort(int i) {
        return (short) values[i];
    }

    @Override
    public int getInt(int i) {
        return (int) values[i];
    }

    @Override
    public long getLong(int i) {
        return values[i];
    }

    @Override
    public float getFloat(int i) {
        return SortableValues.toFloat(values[i]);
    }

    @Override
    public double getDouble(int i) {
        return SortableValues.toDouble(values[i]);
    }

    @Override
    public DecimalData getDecimal(int i, int precision, int scale) {
        return DecimalData.isCompact(precision)
                ? DecimalData.fromUnscaledLong(values[i], precision, scale)
                : requireNonNull(DecimalData.fromBigDecimal(BigDecimal.valueOf(values[i], scale), precision, scale));
    }

    @Override
    public TimestampData getTimestamp(int i, int precision) {
        long value = values[i];
        return SortableValues.timestampDigits(precision) == 3
                ? TimestampData.fromEpochMillis(value)
                : TimestampData.fromEpochMillis(Math.floorDiv(value, 1000), Math.floorMod(value, 1000) * 1000);
    }
}
