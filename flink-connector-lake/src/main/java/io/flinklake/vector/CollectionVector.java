package io.flinklake.vector;

import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.columnar.ColumnarArrayData;
import org.apache.flink.table.data.columnar.ColumnarMapData;
import org.apache.flink.table.data.columnar.vector.ArrayColumnVector;
import org.apache.flink.table.data.columnar.vector.MapColumnVector;
import org.jspecify.annotations.Nullable;

/**
 * A vector of ARRAY, MAP or MULTISET values. Each entry is a range in the child vectors: one vector of elements for an
 * array, or one of keys and one of values otherwise.
 */
public final class CollectionVector extends Vector implements ArrayColumnVector, MapColumnVector {
    private final int[] offsets;
    private final List<Vector> parts;

    /** Entry i runs from {@code offsets[i]} to {@code offsets[i + 1]}. */
    public CollectionVector(int size, boolean @Nullable [] nulls, int[] offsets, List<Vector> parts) {
        super(size, nulls);
        this.offsets = offsets;
        this.parts = parts;
    }

    @Override
    public ArrayData getArray(int i) {
        return new ColumnarArrayData(parts.get(0), offsets[i], offsets[i + 1] - offsets[i]);
    }

    @Override
    public MapData getMap(int i) {
        return new ColumnarMapData(parts.get(0), parts.get(1), offsets[i], offsets[i + 1] - offsets[i]);
    }

    @Override
    public Vector take(int[] positions, int count) {
        int[] starts = new int[count + 1];
        for (int i = 0; i < count; i++) {
            starts[i + 1] = Math.addExact(starts[i], offsets[positions[i] + 1] - offsets[positions[i]]);
        }
        int[] elements = new int[starts[count]];
        for (int i = 0; i < count; i++) {
            for (int at = starts[i]; at < starts[i + 1]; at++) {
                elements[at] = offsets[positions[i]] + at - starts[i];
            }
        }
        return new CollectionVector(
                count,
                takeNulls(positions, count),
                starts,
                parts.stream().map(part -> part.take(elements, elements.length)).toList());
    }
}
