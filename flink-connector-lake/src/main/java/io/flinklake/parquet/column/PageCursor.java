package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.PageContent;
import io.flinklake.parquet.format.PageHeader;
import org.jspecify.annotations.Nullable;

/** One forward pass over a chunk's data pages. A returned page is valid until the next call. */
public abstract class PageCursor {
    /** A page in which the rows from {@code firstRow} (inclusive) to {@code endRow} (exclusive) start. */
    record DataPage(PageContent content, int firstRow, int endRow) {}

    final Chunk chunk;
    final ReadBuffer buffer;
    private byte[] reusable = {};

    PageCursor(Chunk chunk) {
        this.chunk = chunk;
        this.buffer = new ReadBuffer(chunk);
    }

    /** The page in which a row starts. The row must lie past the last page returned. */
    abstract DataPage seek(int row);

    /** The next page, if the last row of the previous page may continue in it; otherwise null. */
    abstract @Nullable DataPage continuation();

    /** Decompresses the page at an offset. If it has to read the file, it reads ahead to {@code wantedEnd}. */
    final Chunk.Page decompress(int ordinal, long offset, PageHeader header, long wantedEnd) {
        Chunk.Page page = chunk.decompress(
                ordinal,
                offset,
                header,
                () -> buffer.body(header, buffer.fill(offset, header.storedSize(), wantedEnd)),
                reusable);
        if (chunk.cached(offset) == null) {
            reusable = page.bytes().array();
        }
        return page;
    }
}
