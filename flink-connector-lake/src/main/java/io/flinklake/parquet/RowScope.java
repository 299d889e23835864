package io.flinklake.parquet;

import io.flinklake.parquet.column.RowSelection;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.Footer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The rows of a file that a scan may return at all. Positions count from the file's first row.
 *
 * @param split only row groups that start in these bytes
 * @param firstRow only rows from this position on
 * @param selected only these positions; null for all
 * @param deleted none of these positions; null for none
 */
public record RowScope(
        ByteRange split,
        long firstRow,
        @Nullable RoaringBitmap selected,
        @Nullable RoaringBitmap deleted) {
    public static final RowScope WHOLE_FILE = new RowScope(ByteRange.WHOLE_FILE, 0, null, null);

    public RowScope selecting(RoaringBitmap positions) {
        return new RowScope(
                split, firstRow, selected == null ? positions : RoaringBitmap.and(selected, positions), deleted);
    }

    public RowScope without(RoaringBitmap positions) {
        return positions.isEmpty()
                ? this
                : new RowScope(
                        split, firstRow, selected, deleted == null ? positions : RoaringBitmap.or(deleted, positions));
    }

    RowSelection in(Footer.RowGroup group) {
        int size = group.rowCount();
        int first = (int) Math.min(size, Math.max(0, firstRow - group.firstRow()));
        RowSelection rows =
                selected == null ? RowSelection.from(first, size) : RowSelection.of(selected, group.firstRow(), size);
        if (selected != null && first > 0) {
            rows = rows.and(RowSelection.from(first, size));
        }
        return deleted == null ? rows : rows.andNot(RowSelection.of(deleted, group.firstRow(), size));
    }

    /** Whether the row group may hold a row in scope. This cheap test skips most row groups of a sparse selection. */
    boolean mayInclude(Footer.RowGroup group) {
        long end = group.firstRow() + group.rowCount();
        return firstRow < end
                && (selected == null
                        || (group.firstRow() < RowSelection.MAX_POSITIONS
                                && selected.intersects(group.firstRow(), Math.min(end, RowSelection.MAX_POSITIONS))));
    }
}
