package io.flinklake.parquet.column;

import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.OffsetIndex;
import io.flinklake.parquet.format.PageHeader;
import org.jspecify.annotations.Nullable;

/** Finds pages by the offset index. It fetches only pages that hold a selected row, and adjacent ones in one read. */
final class IndexedPages extends PageCursor {
    private static final int MOST_BYTES_WITH_HEADER = 4 << 20;

    private final OffsetIndex index;
    private final RowSelection rows;
    private final int readAhead;

    IndexedPages(Chunk chunk, OffsetIndex index, RowSelection rows, int readAhead) {
        super(chunk);
        this.index = index;
        this.rows = rows;
        this.readAhead = readAhead;
    }

    @Override
    DataPage seek(int row) {
        int ordinal = index.pageOf(row);
        long offset = index.offset(ordinal);
        int size = index.size(ordinal);
        Chunk.Page page = chunk.cached(offset);
        if (page == null) {
            long wantedEnd = buffer.holds(offset, size) ? offset : endOfWantedRun(ordinal);
            // A page that is too large for the heap shows in its header, so a long one is not fetched with it.
            wantedEnd = Math.min(wantedEnd, offset + MOST_BYTES_WITH_HEADER);
            buffer.fill(offset, Math.min(size, MOST_BYTES_WITH_HEADER), wantedEnd);
            PageHeader header = buffer.header(offset, wantedEnd);
            FormatException.check(header.isData(), "the offset index points to something other than a data page");
            page = decompress(ordinal, offset, header, wantedEnd);
        }
        int firstRow = index.firstRow(ordinal);
        int endRow = index.endRow(ordinal);
        FormatException.check(
                chunk.node.levels().repetition() > 0 || page.header().valueCount() == endRow - firstRow,
                "a page does not hold the rows that the offset index gives it");
        return new DataPage(page.content(chunk.node), firstRow, endRow);
    }

    /** Always null: in a chunk with an offset index, every page starts at a row boundary. */
    @Override
    @Nullable
    DataPage continuation() {
        return null;
    }

    private long endOfWantedRun(int first) {
        long end = index.offset(first) + index.size(first);
        for (int page = first + 1; page < index.pageCount(); page++) {
            if (index.offset(page) != end
                    || end + index.size(page) - index.offset(first) > readAhead
                    || !rows.intersects(index.firstRow(page), index.endRow(page))
                    || chunk.cached(end) != null) {
                break;
            }
            end += index.size(page);
        }
        return end;
    }
}
