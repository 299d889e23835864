package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.PageContent;
import io.flinklake.parquet.decode.PageInput;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.PageHeader;
import org.jspecify.annotations.Nullable;

/**
 * Finds pages by walking their headers, for a chunk that is read in full or has no offset index. An unwanted page is
 * not fetched, unless the column is repeated: then its levels must be read to find where rows start.
 */
final class SequentialPages extends PageCursor {
    private final int minReadAhead;
    private final int maxReadAhead;
    private final boolean repeats;
    private int readAhead;
    private long offset;
    private int ordinal;
    private int nextRow;
    private long entriesSeen;

    /** The read-ahead grows while consecutive pages are read, and drops to the minimum when a page is skipped. */
    SequentialPages(Chunk chunk, int minReadAhead, int maxReadAhead) {
        super(chunk);
        this.minReadAhead = minReadAhead;
        this.maxReadAhead = maxReadAhead;
        this.readAhead = minReadAhead;
        this.repeats = chunk.node.levels().repetition() > 0;
        this.offset = chunk.metadata.pages().bytes().start();
    }

    @Override
    DataPage seek(int row) {
        while (true) {
            FormatException.check(hasMore(), "the column has fewer rows than its row group");
            DataPage page = step(row);
            if (page != null && page.endRow() > row) {
                return page;
            }
        }
    }

    @Override
    @Nullable
    DataPage continuation() {
        while (repeats && hasMore()) {
            DataPage page = step(nextRow - 1);
            if (page != null) {
                return page;
            }
        }
        return null;
    }

    /** Compares value counts instead of bytes, as old writers left the dictionary header out of the chunk's size. */
    private boolean hasMore() {
        return entriesSeen < chunk.metadata.pages().valueCount();
    }

    /** Moves past one page and returns it, or null if it is known to hold no row from {@code wantedRow} on. */
    private @Nullable DataPage step(int wantedRow) {
        long start = offset;
        Chunk.Page page = chunk.cached(start);
        PageHeader header = page != null ? page.header() : buffer.header(start, wantedEnd(start));
        offset += header.storedSize();
        if (!header.isData()) {
            chunk.offerDictionary(header, buffer, start, wantedEnd(offset));
            return null;
        }
        int firstRow = nextRow;
        int rows = repeats ? -1 : header.valueCount();
        if (repeats && page == null && header.type() == PageHeader.Type.DATA_V2 && !chunk.isLarge(header)) {
            // Count rows from the levels, which V2 leaves uncompressed: older Arrow wrote a wrong row count in the
            // header.
            int at = buffer.fill(start, header.storedSize(), wantedEnd(offset)) + header.length();
            chunk.context.decompressor.verify(header, buffer.body(header, at - header.length()));
            PageInput body = new PageInput(buffer.bytes(), at, at + header.compressedSize());
            rows = rowStarts(new PageContent(chunk.node, header, body));
        }
        entriesSeen += header.valueCount();
        chunk.sawPages(++ordinal);
        if (header.valueCount() == 0 || (rows >= 0 && (long) firstRow + rows <= wantedRow)) {
            nextRow += Math.max(0, rows);
            readAhead = minReadAhead;
            return null;
        }
        if (page == null) {
            page = decompress(ordinal - 1, start, header, wantedEnd(offset));
            readAhead = (int) Math.min(maxReadAhead, 2L * readAhead + header.storedSize() / 2);
        }
        rows = rows >= 0 ? rows : rowStarts(page.content(chunk.node));
        FormatException.check(rows <= chunk.rowCount - firstRow, "the column has more rows than its row group");
        nextRow += rows;
        return new DataPage(page.content(chunk.node), firstRow, nextRow);
    }

    private long wantedEnd(long from) {
        return Math.min(
                from + ReadBuffer.HEADER_GUESS + readAhead,
                chunk.metadata.pages().bytes().end());
    }

    private int rowStarts(PageContent page) {
        int[] levels = chunk.context.scratch.ints(1024);
        int starts = 0;
        for (int rest = page.entryCount(); rest > 0; rest -= 1024) {
            int step = Math.min(rest, 1024);
            page.repetitions().read(levels, step);
            for (int i = 0; i < step; i++) {
                starts += levels[i] == 0 ? 1 : 0;
            }
        }
        return starts;
    }
}
