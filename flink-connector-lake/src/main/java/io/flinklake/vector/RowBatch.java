package io.flinklake.vector;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some rows, as one vector for each column. A vector is made only when it is first asked for. */
public final class RowBatch {
    /** The most rows that an operator should pass on at once. */
    public static final int USUAL_SIZE = 4096;

    private final int size;
    private final @Nullable Vector[] columns;
    private final IntFunction<Vector> maker;

    public RowBatch(int size, int width, IntFunction<Vector> maker) {
        this.size = size;
        this.columns = new Vector[width];
        this.maker = maker;
    }

    public static RowBatch of(List<? extends Vector> columns, int size) {
        return new RowBatch(size, columns.size(), columns::get);
    }

    public int size() {
        return size;
    }

    public int width() {
        return columns.length;
    }

    public Vector column(int index) {
        Vector column = columns[index];
        if (column == null) {
            column = maker.apply(index);
            columns[index] = column;
        }
        return column;
    }

    public List<Vector> columns() {
        return IntStream.range(0, width()).mapToObj(this::column).toList();
    }

    /** The rows at the first {@code count} positions. The array must not change afterwards. */
    public RowBatch take(int[] positions, int count) {
        return new RowBatch(count, width(), index -> column(index).take(positions, count));
    }

    /** Like {@link #take}, for positions that ascend. It costs nothing if they are all rows. */
    public RowBatch keep(int[] positions, int count) {
        return count == size ? this : take(positions, count);
    }

    /** The rows from one position up to, but without, another. */
    public RowBatch slice(int from, int until) {
        return take(sequence(from, until - from), until - from);
    }

    /** These rows' columns, followed by those of as many other rows. */
    public RowBatch beside(RowBatch right) {
        return new RowBatch(
                size,
                width() + right.width(),
                index -> index < width() ? column(index) : right.column(index - width()));
    }

    /** The numbers from {@code from} on. */
    public static int[] sequence(int from, int count) {
        int[] numbers = new int[count];
        for (int i = 0; i < count; i++) {
            numbers[i] = from + i;
        }
        return numbers;
    }
}
