package io.flinklake.parquet.column;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.decode.HybridDecoder;
import io.flinklake.parquet.decode.PageContent;
import io.flinklake.parquet.decode.PlainDecoders;
import io.flinklake.parquet.decode.Scratch;
import io.flinklake.parquet.decode.ValueDecoder;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a column that is in no list and whose levels matter only for its own NULLs. */
public final class FlatReader implements LeafReader {
    /** The most rows that are decoded in one go. */
    private static final int MAX_SPAN = 4096;

    private final Chunk chunk;
    private final PageCursor pages;
    private final int present;
    private final Scratch levels = new Scratch();
    private @Nullable PageContent page;
    private @Nullable ValueDecoder decoder;
    private int nextRow;
    private int endRow;

    public FlatReader(Chunk chunk, PageCursor pages) {
        this.chunk = chunk;
        this.pages = pages;
        this.present = chunk.node.levels().definition();
    }

    @Override
    public LeafEntries read(int[] rows, int count) {
        LeafVector values = PlainDecoders.vectorFor(chunk.node, count);
        for (int from = 0, to; from < count; from = to) {
            to = enterPage(rows, from, count);
            readValues(rows, from, to, values);
        }
        return new LeafEntries(values, null);
    }

    /** Moves to the page of {@code rows[from]}, and returns the end of the listed rows that can be read there now. */
    public int enterPage(int[] rows, int from, int count) {
        if (rows[from] >= endRow) {
            PageCursor.DataPage found = pages.seek(rows[from]);
            page = found.content();
            decoder = null;
            nextRow = found.firstRow();
            endRow = found.endRow();
        }
        int end = (int) Math.min(endRow, (long) rows[from] + MAX_SPAN);
        int found = Arrays.binarySearch(rows, from, count, end);
        return found >= 0 ? found : -found - 1;
    }

    public boolean pageUsesDictionary() {
        return requireNonNull(page).usesDictionary();
    }

    public void readValues(int[] rows, int from, int to, LeafVector out) {
        if (decoder == null) {
            decoder = chunk.values(requireNonNull(page));
        }
        gather(decoder, rows, from, to, out);
    }

    /** Reads dictionary ids in place of values. A page is read one way or the other throughout. */
    public void readIds(int[] rows, int from, int to, LongVector out) {
        if (decoder == null) {
            decoder = requireNonNull(page).dictionaryValues(null, chunk.context.scratch);
        }
        gather(decoder, rows, from, to, out);
    }

    /** Short runs close together are decoded through their gaps and thinned out after; others are skipped between. */
    private void gather(ValueDecoder values, int[] rows, int from, int to, LeafVector out) {
        int count = to - from;
        int span = rows[to - 1] - rows[from] + 1;
        int gaps = span - count;
        if (gaps == 0) {
            readRun(values, rows[from], count, out);
        } else if (values.isCheapPerValue() && gaps * 64 > count && span < count * 16) {
            int at = out.size();
            readRun(values, rows[from], span, out);
            out.retain(at, rows, from, to);
        } else {
            for (int start = from, end; start < to; start = end) {
                end = endOfRun(rows, start, to);
                readRun(values, rows[start], end - start, out);
            }
        }
    }

    static int endOfRun(int[] rows, int start, int to) {
        int end = start + 1;
        while (end + 16 <= to && rows[end + 15] - rows[start] == end + 15 - start) {
            end += 16;
        }
        while (end < to && rows[end] == rows[end - 1] + 1) {
            end++;
        }
        return end;
    }

    private void readRun(ValueDecoder values, int firstRow, int count, LeafVector out) {
        while (nextRow < firstRow) {
            values.skip(advance(Math.min(firstRow - nextRow, MAX_SPAN)));
        }
        int at = out.size();
        int notNull = advance(count);
        values.read(out, notNull);
        if (notNull < count) {
            out.spread(at, levels.ints(count), count, present);
        }
    }

    /** Moves over rows' levels and counts those not NULL. If some are NULL, {@link #levels} tells which. */
    private int advance(int count) {
        nextRow += count;
        HybridDecoder definitions = requireNonNull(page).definitions();
        if (present == 0 || definitions.skipIfAll(present, count)) {
            return count;
        }
        int[] read = levels.ints(count);
        definitions.read(read, count);
        int notNull = 0;
        for (int i = 0; i < count; i++) {
            notNull += read[i] == present ? 1 : 0;
        }
        return notNull;
    }
}
