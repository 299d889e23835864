package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.Decompressor;
import io.flinklake.parquet.decode.LargeDictionary;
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
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.parquet.io.Prefetch;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.vector.LeafVector;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A column chunk: one stored column in one row group. It caches the fetched parts that may be needed again. */
public final class Chunk {
    /** A data page after decompression. It is on the heap unless it is {@link #isLarge large}. */
    record Page(PageHeader header, ByteBuffer bytes) {
        PageContent content(SchemaNode leaf) {
            return new PageContent(
                    leaf,
                    header,
                    bytes.isDirect()
                            ? PageInput.ofLarge(bytes, header.valueCount())
                            : new PageInput(
                                    bytes.array(),
                                    bytes.arrayOffset(),
                                    bytes.arrayOffset() + header.uncompressedSize()));
        }
    }

    /** Some writers check a page's size only every thousand rows, so a run of long values makes a huge page. */
    private static final long LARGE_PAGE_BYTES =
            Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 32);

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
    private @Nullable LargeDictionary largeDictionary;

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

    /** The stored values of the dictionary page, or null if there is none or it is large. They must not be changed. */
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
        boolean isNew = !soughtDictionary && header.type() == PageHeader.Type.DICTIONARY;
        if (isNew && isLarge(header)) {
            largeDictionary =
                    new LargeDictionary(context.spill(metadata.pages().codec(), header, offset), header.valueCount());
        } else if (isNew) {
            ByteBuffer body = buffer.body(header, buffer.fill(offset, header.storedSize(), wantedEnd));
            byte[] bytes = new byte[spaceFor(header, body)];
            context.decompressor.decompress(metadata.pages().codec(), header, body, ByteBuffer.wrap(bytes));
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
        return dictionary() == null && largeDictionary != null
                ? largeDictionary.values(page.dictionaryValues(null, context.scratch))
                : page.dictionaryValues(requireDictionary(), context.scratch);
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

    /** Whether a page is decompressed into a temporary file, and never held on the heap as a whole. */
    boolean isLarge(PageHeader header) {
        return node.type() == PhysicalType.BYTE_ARRAY && header.uncompressedSize() > LARGE_PAGE_BYTES;
    }

    /** Fetches and decompresses a data page, into {@code reusable} if that is large enough and the page is not kept. */
    Page decompress(int ordinal, long offset, PageHeader header, Supplier<ByteBuffer> fetch, byte[] reusable) {
        FormatException.check(
                header.valueCount() <= metadata.pages().valueCount(), "a page has more values than its column");
        boolean keep = isLarge(header);
        Page page;
        if (keep) {
            page = new Page(header, context.spill(metadata.pages().codec(), header, offset));
        } else {
            ByteBuffer body = fetch.get();
            int size = spaceFor(header, body);
            keep = passesToCome > 0 && context.reserveCache(size);
            byte[] bytes = keep ? new byte[size] : reusable.length >= size ? reusable : new byte[size + size / 16];
            page = new Page(header, ByteBuffer.wrap(bytes));
            context.decompressor.decompress(metadata.pages().codec(), header, body, page.bytes());
        }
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

    private int spaceFor(PageHeader header, ByteBuffer body) {
        Limit.PAGE.check(header.uncompressedSize());
        Decompressor.checkSize(metadata.pages().codec(), header, body);
        return header.uncompressedSize() + PageInput.PADDING;
    }
}
