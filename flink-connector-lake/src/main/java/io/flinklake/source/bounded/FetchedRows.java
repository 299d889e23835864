package io.flinklake.source.bounded;

import io.flinklake.index.CoveringSplit;
import io.flinklake.vector.Vector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows on their way from the fetching thread to the task's.
 *
 * @param nextRow the position at which their split goes on
 * @param rest what is left of it, if it is a covering split
 */
record FetchedRows(
        List<Vector> columns,
        int size,
        long nextRow,
        @Nullable CoveringSplit rest) {
    FetchedRows(List<Vector> columns, int size, long nextRow) {
        this(columns, size, nextRow, null);
    }
}
