package io.flinklake.parquet.column;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.decode.HybridDecoder;
import io.flinklake.parquet.decode.PageContent;
import io.flinklake.parquet.decode.Scratch;
import io.flinklake.parquet.decode.ValueDecoder;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a non-repeated column whose definition levels are needed only for its own NULLs. */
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
    public LeafEntries read(int[] rows, int count, LeafVector values) {
        for (int from = 0, to; from < count; from = to) {
            to = enterPage(rows, from, count);
            readValues(rows, from, to, values);
        }
        return new LeafEntries(values, null);
    }

    /**
     * Moves to the page that holds {@code rows[from]}. Returns the exclusive end index in {@code rows} of those that
     * can be read from that page in one step.
     */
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

    /** Whether the page can be read as ids into {@link Chunk#dictionary}. */
    public boolean pageUsesDictionary() {
        return requireNonNull(page).usesDictionary() && chunk.dictionary() != null;
    }

    public void readValues(int[] rows, int from, int to, LeafVector out) {
        gather(values(), rows, from, to, out);
    }

    /** How many of the page's values a caller should hold at once. */
    public int valuesPerStep() {
        return values().valuesPerStep();
    }

    private ValueDecoder values() {
        if (decoder == null) {
            decoder = chunk.values(requireNonNull(page));
        }
        return decoder;
    }

    /** Reads dictionary ids instead of values. One page must be read entirely as ids or entirely as values. */
    public void readIds(int[] rows, int from, int to, LongVector out) {
        if (decoder == null) {
            decoder = requireNonNull(page).dictionaryValues(null, chunk.context.scratch);
        }
        gather(decoder, rows, from, to, out);
    }

    /**
     * Decodes the listed rows. If they form short runs that lie close together, it decodes the gaps too and drops them
     * afterwards. Otherwise it skips from run to run.
     */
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

    /**
     * Consumes the definition levels of the next rows, and returns how many are not NULL. If any is NULL, the levels
     * are left in {@link #levels}.
     */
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
