package io.flinklake.parquet;

import io.flinklake.parquet.column.Chunk;
import io.flinklake.parquet.column.Chunks;
import io.flinklake.parquet.column.ColumnBinder;
import io.flinklake.parquet.column.RowSelection;
import io.flinklake.parquet.format.OffsetIndex;
import io.flinklake.parquet.prune.RowGroupFilter;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import java.util.List;
import java.util.stream.Stream;

/**
 * An estimate of what a scan would read, from footers and column indexes. It never affects a query's rows.
 *
 * @param candidates the rows in pages that might match
 * @param pages how many pages of one column hold those rows
 * @param testedBytes the bytes of those rows in the filter's columns
 * @param otherBytes their bytes in the other columns, which are read only where a row passes
 */
public record ScanEstimate(
        long rows, long candidates, double pages, double testedBytes, double otherBytes, long footerBytes) {
    public static final ScanEstimate NOTHING = new ScanEstimate(0, 0, 0, 0, 0, 0);

    /** The rows per page that are assumed without an offset index. This is parquet-java's default limit. */
    private static final double USUAL_PAGE_ROWS = 20_000;

    public ScanEstimate plus(ScanEstimate other) {
        return new ScanEstimate(
                rows + other.rows,
                candidates + other.candidates,
                pages + other.pages,
                testedBytes + other.testedBytes,
                otherBytes + other.otherBytes,
                footerBytes + other.footerBytes);
    }

    static ScanEstimate of(Chunks chunks, ColumnBinder binder, List<ColumnRef> columns, Filter filter) {
        int rows = chunks.rowCount();
        RowGroupFilter tests = new RowGroupFilter(chunks, binder, new ValueMatcherCache()::of);
        Filter left = tests.afterStatistics(filter);

        int candidates = tests.candidates(left, RowSelection.from(0, rows)).count();
        if (candidates == 0) {
            return new ScanEstimate(rows, 0, 0, 0, 0, 0);
        }
        List<Chunk> tested =
                chunksOf(left.leaves().map(Filter.In::column), chunks, binder).toList();
        List<Chunk> others = chunksOf(columns.stream(), chunks, binder)
                .filter(chunk -> !tested.contains(chunk))
                .toList();
        OffsetIndex index = tested.isEmpty() ? null : tested.get(0).offsetIndex();
        double share = candidates / (double) rows;
        return new ScanEstimate(
                rows,
                candidates,
                share * (index == null ? Math.ceil(rows / USUAL_PAGE_ROWS) : index.pageCount()),
                share * bytesOf(tested),
                share * bytesOf(others),
                0);
    }

    private static Stream<Chunk> chunksOf(Stream<ColumnRef> columns, Chunks chunks, ColumnBinder binder) {
        return columns.flatMap(column -> binder.plan(column).leaves())
                .map(chunks::of)
                .distinct();
    }

    private static double bytesOf(List<Chunk> chunks) {
        return chunks.stream()
                .mapToDouble(chunk -> (double) chunk.metadata.pages().bytes().length())
                .sum();
    }
}
