package io.flinklake.parquet.prune;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.column.BatchReader;
import io.flinklake.parquet.column.Chunk;
import io.flinklake.parquet.column.Chunks;
import io.flinklake.parquet.column.FlatReader;
import io.flinklake.parquet.column.Leaf;
import io.flinklake.parquet.column.ReadBuffer;
import io.flinklake.parquet.column.RowSelection;
import io.flinklake.parquet.decode.PlainDecoders;
import io.flinklake.parquet.format.ChunkMetadata;
import io.flinklake.parquet.format.OffsetIndex;
import io.flinklake.parquet.format.PageHeader;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Evaluates one {@link Filter.In} on one column chunk, by bloom filter, column index, dictionary or decoded values. */
final class ChunkFilter {
    /** The rows in pages that might match, and the rows in pages that must match. */
    record PageMatches(RowSelection might, RowSelection must) {}

    private final Filter.In test;
    private final Supplier<ValueMatcher> matchers;
    private final Leaf leaf;
    private final Chunk chunk;
    private @Nullable PageMatches pageVerdicts;
    private boolean @Nullable [] dictionaryMatches;

    ChunkFilter(Filter.In test, Supplier<ValueMatcher> matchers, Leaf leaf, Chunk chunk) {
        this.test = test;
        this.matchers = matchers;
        this.leaf = leaf;
        this.chunk = chunk;
    }

    String column() {
        return leaf.name();
    }

    long cost() {
        return chunk.metadata.pages().bytes().length();
    }

    MatchResult byBloomFilter() {
        boolean mayMatchNull = test.matchesNull() && ChunkStatistics.mayHoldNull(chunk, leaf);
        return !mayMatchNull && BloomFilters.excludes(chunk, leaf, test.values())
                ? MatchResult.CANNOT_MATCH
                : MatchResult.MIGHT_MATCH;
    }

    MatchResult byDictionary() {
        if (chunk.metadata.pages().dictionaryUse() == ChunkMetadata.DictionaryUse.NOT_EVERY_PAGE
                || chunk.dictionary() == null
                || dictionaryMatches().length == 0) {
            return MatchResult.MIGHT_MATCH;
        }
        boolean[] matches = dictionaryMatches();
        MatchResult verdict =
                MatchResult.of(ChunkStatistics.mayHoldNull(chunk, leaf) ? test.matchesNull() : matches[0]);
        for (int i = 0; i < matches.length && verdict != MatchResult.MIGHT_MATCH; i++) {
            verdict = verdict.together(MatchResult.of(matches[i]));
        }
        verdict = chunk.context.trusted(verdict);
        return verdict != MatchResult.MIGHT_MATCH && everyPageUsesDictionary() ? verdict : MatchResult.MIGHT_MATCH;
    }

    PageMatches byColumnIndex() {
        if (pageVerdicts == null) {
            RowSelection.Builder might = new RowSelection.Builder(chunk.rowCount);
            RowSelection.Builder must = new RowSelection.Builder(chunk.rowCount);
            List<Bounds> pages = ChunkStatistics.pageBounds(chunk, leaf);
            if (pages.isEmpty()) {
                might.addRange(0, chunk.rowCount);
            }
            for (int page = 0; page < pages.size(); page++) {
                OffsetIndex index = requireNonNull(chunk.offsetIndex());
                MatchResult verdict = chunk.context.trusted(test.match(pages.get(page)));
                if (verdict != MatchResult.CANNOT_MATCH) {
                    might.addRange(index.firstRow(page), index.endRow(page));
                }
                if (verdict == MatchResult.MUST_MATCH) {
                    must.addRange(index.firstRow(page), index.endRow(page));
                }
            }
            pageVerdicts = new PageMatches(might.build(), must.build());
        }
        return pageVerdicts;
    }

    /** Returns the matching rows among those given. It reads only the pages that the column index leaves undecided. */
    RowSelection select(RowSelection rows) {
        PageMatches pages = byColumnIndex();
        RowSelection doubtful = rows.and(pages.might()).andNot(pages.must());
        RowSelection certain = rows.and(pages.must());
        return doubtful.isEmpty() ? certain : certain.or(byValues(doubtful));
    }

    private RowSelection byValues(RowSelection selection) {
        if (chunk.context.file.isRemote()) {
            chunk.context.file.prefetch(chunk.wantedBy(selection), 1);
        }
        ValueMatcher matcher = matchers.get();
        FlatReader reader = new FlatReader(chunk, chunk.pages(selection, Chunks.readAhead(1)));
        int capacity = Math.min(selection.count(), BatchReader.MAX_ROWS);
        LeafVector values = PlainDecoders.vectorFor(leaf.node(), capacity);
        LongVector ids = new LongVector(capacity);
        int[] rows = new int[capacity];
        boolean[] matches = new boolean[capacity];
        RowSelection.Builder result = new RowSelection.Builder(selection.size());
        int nextRow = 0;
        for (int remaining = selection.count(); remaining > 0; remaining -= capacity) {
            int count = Math.min(remaining, capacity);
            selection.list(nextRow, rows, count);
            nextRow = rows[count - 1] + 1;
            for (int from = 0, to; from < count; from = to) {
                to = reader.enterPage(rows, from, count);
                if (reader.pageUsesDictionary()) {
                    ids.clear();
                    reader.readIds(rows, from, to, ids);
                    matcher.testIds(ids, dictionaryMatches(), matches);
                } else {
                    to = from + Math.min(to - from, reader.valuesPerStep());
                    values.clear();
                    reader.readValues(rows, from, to, values);
                    matcher.test(leaf.conversion().apply(values), matches);
                }
                result.addMatches(rows, from, to, matches);
            }
        }
        return result.build();
    }

    private boolean[] dictionaryMatches() {
        if (dictionaryMatches == null) {
            LeafVector stored = chunk.requireDictionary();
            if (stored instanceof LongVector) {
                LeafVector copy = new LongVector(stored.size());
                copy.appendRun(stored, 0, stored.size());
                stored = copy;
            }
            boolean[] matches = new boolean[stored.size()];
            matchers.get().test(leaf.conversion().apply(stored), matches);
            dictionaryMatches = matches;
        }
        return dictionaryMatches;
    }

    /**
     * Whether every data page is dictionary-encoded. A writer falls back to plain pages when its dictionary grows too
     * large, and not every footer records that.
     */
    private boolean everyPageUsesDictionary() {
        if (chunk.metadata.pages().dictionaryUse() == ChunkMetadata.DictionaryUse.EVERY_PAGE) {
            return true;
        }
        ReadBuffer buffer = new ReadBuffer(chunk);
        long offset = chunk.metadata.pages().bytes().start();
        for (long entries = 0; entries < chunk.metadata.pages().valueCount(); ) {
            PageHeader header = buffer.header(offset, offset + ReadBuffer.HEADER_GUESS);
            if (header.isData() && !header.encoding().usesDictionary()) {
                return false;
            }
            entries += header.isData() ? header.valueCount() : 0;
            offset += header.storedSize();
        }
        return true;
    }
}
