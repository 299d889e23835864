package io.flinklake.read;

import static java.util.Objects.requireNonNull;

import io.flinklake.vector.Batch;
import io.flinklake.vector.Vector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some rows that a {@link SplitScanner} has read, as one vector for each field.
 *
 * @param rest what remains of the split, which a checkpoint stores once these rows have been emitted
 * @param source the batch that gives the rows' positions in the data file; null for aggregates and rows from an index
 */
public record ScanBatch(
        List<Vector> columns,
        int size,
        LakeSplit rest,
        @Nullable Batch source) {
    private static final long LARGE_BYTES = 4 << 20;

    /** Rows that have no position in a data file. */
    public static ScanBatch of(List<Vector> columns, int size, LakeSplit rest) {
        return new ScanBatch(columns, size, rest, null);
    }

    /** Whether the rows take so much memory that they should be handed on before more are read. */
    public boolean isLarge() {
        return source != null && source.bytes() > LARGE_BYTES;
    }

    public long position(int row) {
        return requireNonNull(source).position(row);
    }
}
