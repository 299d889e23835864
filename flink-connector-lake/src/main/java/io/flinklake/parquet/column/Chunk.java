package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.Decompressor;
import io.flinklake.parquet.decode.PageContent;
import io.flinklake.parquet.decode.PageInput;
import io.flinklake.parquet.decode.PlainDecoders;
import io.flinklake.parquet.decode.ValueDecoder;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.ChunkMetadata;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.parquet.format.OffsetIndex;
import io.flinklake.parquet.format.PageHeader;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.parquet.io.Prefetch;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.vector.LeafVector;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A column chunk: one stored column in one row group. It caches the fetched parts that may be needed again. */
public final class Chunk {
    /** A data page after decompression. */
    static final class Page {
        final PageHeader header;
        final byte[] bytes;

        Page(PageHeader header, byte[] bytes) {
            this.header = header;
            this.bytes = bytes;
        }

        PageContent content(SchemaNode leaf) {
            return new PageContent(leaf, header, new PageInput(bytes, 0, header.uncompressedSize()));
        }
    }

    public final ScanContext context;
    final SchemaNode node;
    public final ChunkMetadata metadata;
    public final int rowCount;

    private final Map<Long, Page> cache = new HashMap<>();
    private final BitSet pagesRead = new BitSet();
    private int passesToCome;
    private int pagesSeen;
    private boolean soughtIndex;
    private @Nullable OffsetIndex offsetIndex;
    private boolean soughtDictionary;
    private @Nullable LeafVector dictionary;

    Chunk(ScanContext context, SchemaNode node, ChunkMetadata metadata, int rowCount) {
        this.context = context;
        this.node = node;
        this.metadata = metadata;
        this.rowCount = rowCount;
    }

    /** Registers an upcoming pass over the chunk. Decompressed pages are cached as long as another pass is expected. */
    public void expectPass() {
        passesToCome++;
    }

    /** Starts a pass over the pages that hold the selected rows. */
    public PageCursor pages(RowSelection rows, int readAhead) {
        passesToCome--;
        OffsetIndex index = needsOffsetIndex(rows) ? offsetIndex() : null;
        return index == null
                ? new SequentialPages(this, rows.isAll() ? readAhead : 0, readAhead)
                : new IndexedPages(this, index, rows, readAhead);
    }

    /**
     * Whether a pass should use the offset index. Skipping rows needs it. So does a remote file with cached pages,
     * because a sequential pass would fetch those again as it reads ahead, which is cheap only on a local disk.
     */
    boolean needsOffsetIndex(RowSelection rows) {
        return !rows.isAll() || (context.file.isRemote() && !cache.isEmpty());
    }

    /** The byte ranges that a pass over the selected rows will fetch. */
    public List<Prefetch.PlannedRead> wantedBy(RowSelection rows) {
        OffsetIndex index = needsOffsetIndex(rows) ? offsetIndex() : null;
        if (index == null) {
            return List.of(new Prefetch.PlannedRead(metadata.pages().bytes(), 0, rowCount));
        }
        List<Prefetch.PlannedRead> wanted = new ArrayList<>();
        if (!soughtDictionary) {
            wanted.add(new Prefetch.PlannedRead(
                    new ByteRange(metadata.pages().bytes().start(), index.offset(0)), 0, 0));
        }
        for (int page = 0; page < index.pageCount(); page++) {
            long offset = index.offset(page);
            if (rows.intersects(index.firstRow(page), index.endRow(page)) && cached(offset) == null) {
                ByteRange range = new ByteRange(offset, offset + index.size(page));
                wanted.add(new Prefetch.PlannedRead(range, index.firstRow(page), index.endRow(page)));
            }
        }
        return wanted;
    }

    public @Nullable OffsetIndex offsetIndex() {
        ByteRange place = metadata.indexes().offsetIndex();
        if (!soughtIndex && place != null) {
            offsetIndex = context.file.index(
                    OffsetIndex.class,
                    place,
                    bytes -> OffsetIndex.parse(bytes, metadata.pages().bytes(), rowCount));
            sawPages(offsetIndex == null ? 0 : offsetIndex.pageCount());
        }
        soughtIndex = true;
        return offsetIndex;
    }

    /** The byte range of the offset index, if it has yet to be fetched. */
    Stream<ByteRange> pendingOffsetIndex() {
        ByteRange place = metadata.indexes().offsetIndex();
        if (!soughtIndex && place != null) {
            offsetIndex = context.file.cachedIndex(OffsetIndex.class, place);
            soughtIndex = offsetIndex != null;
            sawPages(offsetIndex == null ? 0 : offsetIndex.pageCount());
        }
        return soughtIndex ? Stream.empty() : Stream.ofNullable(place);
    }

    /** The stored values of the dictionary page, or null if there is none. They must not be changed. */
    public @Nullable LeafVector dictionary() {
        if (!soughtDictionary) {
            long start = metadata.pages().bytes().start();
            long end = offsetIndex == null ? start + ReadBuffer.HEADER_GUESS : offsetIndex.offset(0);
            ReadBuffer buffer = new ReadBuffer(this);
            offerDictionary(buffer.header(start, end), buffer, start, end);
        }
        return dictionary;
    }

    /** Takes the chunk's first page as its dictionary, if it is one and none has been read. */
    void offerDictionary(PageHeader header, ReadBuffer buffer, long offset, long wantedEnd) {
        if (!soughtDictionary && header.type() == PageHeader.Type.DICTIONARY) {
            int at = buffer.fill(offset, header.storedSize(), wantedEnd);
            byte[] bytes = new byte[spaceFor(header, buffer.bytes(), at)];
            context.decompressor.decompress(
                    metadata.pages().codec(), header, buffer.bytes(), at + header.length(), bytes);
            dictionary = PlainDecoders.readAll(
                    node, new PageInput(bytes, 0, header.uncompressedSize()), header.valueCount());
        }
        soughtDictionary = true;
    }

    boolean hasFetchedPages() {
        return soughtDictionary || !pagesRead.isEmpty();
    }

    /** The decoder of a page's values in their stored form. */
    ValueDecoder values(PageContent page) {
        if (!page.usesDictionary()) {
            return page.directValues(context.scratch);
        }
        return page.dictionaryValues(requireDictionary(), context.scratch);
    }

    public LeafVector requireDictionary() {
        LeafVector values = dictionary();
        if (values == null) {
            throw new FormatException("a page refers to a dictionary that is missing");
        }
        return values;
    }

    @Nullable
    Page cached(long offset) {
        return cache.isEmpty() ? null : cache.get(offset);
    }

    /** Decompresses a data page, into {@code reusable} if that is large enough and the page is not to be kept. */
    Page decompress(int ordinal, long offset, PageHeader header, byte[] stored, int at, byte[] reusable) {
        FormatException.check(
                header.valueCount() <= metadata.pages().valueCount(), "a page has more values than its column");
        int size = spaceFor(header, stored, at);
        boolean keep = passesToCome > 0 && context.reserveCache(size);
        byte[] bytes = keep ? new byte[size] : reusable.length >= size ? reusable : new byte[size + size / 16];
        context.decompressor.decompress(metadata.pages().codec(), header, stored, at + header.length(), bytes);
        Page page = new Page(header, bytes);
        if (keep) {
            cache.put(offset, page);
        }
        pagesRead.set(ordinal);
        sawPages(ordinal + 1);
        return page;
    }

    void sawPages(int count) {
        pagesSeen = Math.max(pagesSeen, count);
    }

    void countPages() {
        context.counts.add(ScanCounts.Kind.PAGES_READ, pagesRead.cardinality());
        context.counts.add(ScanCounts.Kind.PAGES_SKIPPED, pagesSeen - pagesRead.cardinality());
    }

    boolean hasReadDataPages() {
        return !pagesRead.isEmpty();
    }

    private int spaceFor(PageHeader header, byte[] stored, int at) {
        Limit.PAGE.check(header.uncompressedSize());
        Decompressor.checkSize(metadata.pages().codec(), header, stored, at + header.length());
        return header.uncompressedSize() + PageInput.PADDING;
    }
}
