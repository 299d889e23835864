package io.flinklake.parquet.column;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.decode.PageContent;
import io.flinklake.parquet.decode.Scratch;
import io.flinklake.parquet.decode.ValueDecoder;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.vector.LeafVector;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column together with its repetition and definition levels. A row may consist of many entries, and may span
 * pages in a file without an offset index.
 */
final class NestedReader implements LeafReader {
    private final Chunk chunk;
    private final PageCursor pages;
    private final SchemaNode.Levels leaf;
    private final EntryLevels levels = new EntryLevels();
    private final Scratch repetitionSpace = new Scratch();
    private final Scratch definitionSpace = new Scratch();
    private final Scratch startSpace = new Scratch();
    private final Scratch slotSpace = new Scratch();
    private int[] repetitions = {};
    private int[] definitions = {};

    /** The entry at which each row of the page starts, and then the page's entry count. */
    private int[] rowStarts = {};

    private @Nullable ValueDecoder decoder;
    private int firstRow;
    private int endRow;
    private int nextEntry;

    NestedReader(Chunk chunk, PageCursor pages) {
        this.chunk = chunk;
        this.pages = pages;
        this.leaf = chunk.node.levels();
    }

    @Override
    public LeafEntries read(int[] rows, int count, LeafVector values) {
        levels.clear();
        for (int start = 0, end; start < count; start = end) {
            end = FlatReader.endOfRun(rows, start, count);
            readRun(rows[start], rows[end - 1] + 1, values);
        }
        return new LeafEntries(values, levels);
    }

    private void readRun(int from, int to, LeafVector out) {
        for (int row = from; row < to; ) {
            if (row >= endRow) {
                enter(pages.seek(row));
            }
            int until = Math.min(to, endRow);
            readEntries(rowStarts[row - firstRow], rowStarts[until - firstRow], out);
            row = until;
            while (row == endRow) {
                PageCursor.DataPage next = pages.continuation();
                if (next == null) {
                    break;
                }
                enter(next);
                readEntries(0, rowStarts[0], out);
            }
        }
    }

    private void enter(PageCursor.DataPage page) {
        PageContent content = page.content();
        int entries = content.entryCount();
        Limit.PAGE_VALUES.check(entries);
        repetitions = repetitionSpace.ints(entries);
        definitions = definitionSpace.ints(entries);
        rowStarts = startSpace.ints(entries + 1);
        content.repetitions().read(repetitions, entries);
        content.definitions().read(definitions, entries);
        int rows = 0;
        for (int entry = 0; entry < entries; entry++) {
            rowStarts[rows] = entry;
            rows += repetitions[entry] == 0 ? 1 : 0;
        }
        rowStarts[rows] = entries;
        FormatException.check(
                rows == page.endRow() - page.firstRow() && (rowStarts[0] == 0 || pages instanceof SequentialPages),
                "a page does not hold the rows that the offset index gives it");
        decoder = chunk.values(content);
        firstRow = page.firstRow();
        endRow = page.endRow();
        nextEntry = 0;
    }

    private void readEntries(int from, int to, LeafVector out) {
        ValueDecoder values = requireNonNull(decoder);
        int present = leaf.definition();
        int skipped = 0;
        for (int entry = nextEntry; entry < from; entry++) {
            skipped += definitions[entry] == present ? 1 : 0;
        }
        values.skip(skipped);
        int[] slotLevels = slotSpace.ints(to - from + 1);
        int slots = 0;
        int notNull = 0;
        for (int entry = from; entry < to; entry++) {
            slotLevels[slots] = definitions[entry];
            slots += definitions[entry] >= leaf.slot() ? 1 : 0;
            notNull += definitions[entry] == present ? 1 : 0;
        }
        int at = out.size();
        values.read(out, notNull);
        if (notNull < slots) {
            out.spread(at, slotLevels, slots, present);
        }
        levels.append(repetitions, definitions, from, to);
        nextEntry = to;
    }
}
