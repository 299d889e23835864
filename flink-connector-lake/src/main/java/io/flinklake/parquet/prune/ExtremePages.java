package io.flinklake.parquet.prune;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.column.Chunk;
import io.flinklake.parquet.column.Leaf;
import io.flinklake.parquet.column.RowSelection;
import io.flinklake.parquet.format.OffsetIndex;
import io.flinklake.predicate.Bounds;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Finds the pages of a column chunk that hold its greatest or least values, by the column index. */
public final class ExtremePages {
    private ExtremePages() {}

    /** Some of the selected rows: those in the most promising pages, and at least {@code wanted} if there are that many. */
    public static RowSelection of(Chunk chunk, Leaf leaf, boolean greatest, RowSelection rows, int wanted) {
        List<Bounds> pages = ChunkStatistics.pageBounds(chunk, leaf);
        if (pages.isEmpty()) {
            return rows;
        }
        OffsetIndex index = requireNonNull(chunk.offsetIndex());
        List<Integer> order = IntStream.range(0, pages.size())
                .boxed()
                .sorted(Comparator.comparing(pages::get, Bounds.extremeFirst(greatest)))
                .toList();
        RowSelection.Builder chosen = new RowSelection.Builder(rows.size());
        int found = 0;
        for (int next = 0; next < order.size() && found < wanted; next++) {
            int page = order.get(next);
            chosen.addRange(index.firstRow(page), index.endRow(page));
            found += rows.count(index.firstRow(page), index.endRow(page));
        }
        return rows.and(chosen.build());
    }
}
