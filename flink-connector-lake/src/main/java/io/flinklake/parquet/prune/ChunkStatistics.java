package io.flinklake.parquet.prune;

import io.flinklake.parquet.column.Chunk;
import io.flinklake.parquet.column.Chunks;
import io.flinklake.parquet.column.ColumnPlan;
import io.flinklake.parquet.column.Leaf;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.ColumnIndex;
import io.flinklake.parquet.format.OffsetIndex;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the statistics of a non-repeated column chunk, and of its pages, into bounds of the declared type. */
public final class ChunkStatistics {
    private ChunkStatistics() {}

    static boolean mayHoldNull(Chunk chunk, Leaf leaf) {
        return nullCount(chunk, leaf) != 0;
    }

    public static ZoneMap.Column of(ColumnPlan plan, Chunks chunks) {
        if (plan instanceof ColumnPlan.Primitive stored) {
            Chunk chunk = chunks.of(stored.leaf());
            return new ZoneMap.Column(bounds(chunk, stored.leaf()), nullCount(chunk, stored.leaf()));
        }
        return plan instanceof ColumnPlan.Constant constant && constant.parent() == null
                ? ZoneMap.Column.constant(constant.value(), chunks.rowCount())
                : ZoneMap.Column.UNKNOWN;
    }

    private static long nullCount(Chunk chunk, Leaf leaf) {
        return leaf.mayHoldNull() ? chunk.metadata.statistics().nullCount() : 0;
    }

    private static Bounds bounds(Chunk chunk, Leaf leaf) {
        if (holdsOnlyNulls(chunk, leaf)) {
            return Bounds.ONLY_NULLS;
        }
        LeafVector ends = ends(chunk, leaf);
        return Bounds.stored(
                leaf.type(),
                ends == null ? null : ends.sortableValue(0),
                ends == null ? null : ends.sortableValue(1),
                mayHoldNull(chunk, leaf));
    }

    /** The summary of the whole chunk, or null unless its statistics give that exactly. */
    public static @Nullable ColumnSummary summary(Chunk chunk, Leaf leaf) {
        if (holdsOnlyNulls(chunk, leaf)) {
            return new ColumnSummary(0, null, null);
        }
        long nulls = nullCount(chunk, leaf);
        Bounds bounds = bounds(chunk, leaf);
        boolean exact = chunk.metadata.statistics().exact()
                && bounds.lower() != null
                && !bounds.mayHoldNan()
                && nulls >= 0
                && nulls < chunk.rowCount;
        return exact ? new ColumnSummary(chunk.rowCount - nulls, bounds.lower(), bounds.upper()) : null;
    }

    /** The number of values that are not NULL; negative if unknown. */
    public static long valueCount(Chunk chunk, Leaf leaf) {
        long nulls = nullCount(chunk, leaf);
        return nulls < 0 ? -1 : chunk.rowCount - nulls;
    }

    /** Each page's bounds, or no bounds at all if the chunk has no usable column index. */
    static List<Bounds> pageBounds(Chunk chunk, Leaf leaf) {
        ByteRange place = chunk.metadata.indexes().columnIndex();
        OffsetIndex pages = place == null ? null : chunk.offsetIndex();
        if (place == null || pages == null || pages.pageCount() == 1) {
            return List.of();
        }
        ColumnIndex index = chunk.context.file.index(ColumnIndex.class, place, ColumnIndex::new);
        if (index == null || !index.describes(pages)) {
            return List.of();
        }
        List<byte[]> stored = new ArrayList<>();
        for (int page = 0; page < pages.pageCount(); page++) {
            if (!index.isMarkedNull(page)) {
                stored.add(index.min(page));
                stored.add(index.max(page));
            }
        }
        LeafVector ends = chunk.metadata.hasOrderedBounds() ? leaf.bounds(stored) : null;
        List<Bounds> bounds = new ArrayList<>();
        int next = 0;
        for (int page = 0; page < pages.pageCount(); page++) {
            // If the chunk's null count is unknown or untrusted, distrust the null counts of its pages too.
            long nulls = !leaf.mayHoldNull() ? 0 : nullCount(chunk, leaf) < 0 ? -1 : index.nullCount(page);
            if (index.isMarkedNull(page)) {
                bounds.add(nulls == pages.endRow(page) - pages.firstRow(page) ? Bounds.ONLY_NULLS : Bounds.UNKNOWN);
            } else {
                SortableValue min = ends == null ? null : ends.sortableValue(next++);
                SortableValue max = ends == null ? null : ends.sortableValue(next++);
                bounds.add(Bounds.stored(leaf.type(), min, max, nulls != 0));
            }
        }
        return bounds;
    }

    private static boolean holdsOnlyNulls(Chunk chunk, Leaf leaf) {
        return nullCount(chunk, leaf) == chunk.rowCount;
    }

    private static @Nullable LeafVector ends(Chunk chunk, Leaf leaf) {
        SortableValue min = chunk.metadata.statistics().min();
        SortableValue max = chunk.metadata.statistics().max();
        return min == null || max == null ? null : leaf.bounds(List.of(min.asBytes(), max.asBytes()));
    }
}
