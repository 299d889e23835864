package io.flinklake.parquet.column;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.io.Prefetch;
import io.flinklake.parquet.io.ScanCounts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The column chunks of one row group that a scan touches. The metadata of the other chunks is never parsed. */
public final class Chunks {
    private static final int READ_AHEAD_IN_ALL = 16 << 20;
    private static final int MIN_READ_AHEAD = 16 << 10;
    private static final int MAX_READ_AHEAD = 256 << 10;

    public final ScanContext context;
    private final Footer footer;
    private final Footer.RowGroup group;
    private final Map<Integer, Chunk> opened = new HashMap<>();

    public Chunks(ScanContext context, Footer footer, Footer.RowGroup group) {
        this.context = context;
        this.footer = footer;
        this.group = group;
    }

    /** The read-ahead in bytes for each reader, when this many readers are open at once. */
    public static int readAhead(int readers) {
        return Math.max(MIN_READ_AHEAD, Math.min(MAX_READ_AHEAD, READ_AHEAD_IN_ALL / Math.max(1, readers)));
    }

    public long firstRow() {
        return group.firstRow();
    }

    public int rowCount() {
        return group.rowCount();
    }

    public Chunk of(Leaf leaf) {
        return opened.computeIfAbsent(
                leaf.node().column(),
                column -> new Chunk(
                        context,
                        leaf.node(),
                        context.naming(leaf.name(), () -> footer.chunk(group, leaf.node())),
                        group.rowCount()));
    }

    /** Registers one more pass over a chunk that the filter has opened, so that its pages are cached for the output. */
    public void expectPassIfOpen(Leaf leaf) {
        Chunk chunk = opened.get(leaf.node().column());
        if (chunk != null) {
            chunk.expectPass();
        }
    }

    /**
     * Coalesces the reads of adjacent columns: of their small chunks if all rows are selected, and otherwise of their
     * offset indexes. For a remote file it starts prefetching instead.
     */
    void fetchNeighbours(List<Leaf> leaves, RowSelection rows) {
        if (context.file.isRemote()) {
            announce(leaves, rows);
            return;
        }
        int readAhead = readAhead(leaves.size());
        Stream<Chunk> chunks = leaves.stream().map(this::of);
        Stream<ByteRange> ranges = rows.isAll()
                ? chunks.filter(chunk -> !chunk.hasFetchedPages())
                        .map(chunk -> chunk.metadata.pages().bytes())
                        .filter(range -> range.length() <= readAhead)
                : chunks.flatMap(Chunk::pendingOffsetIndex);
        context.file.fetchNeighbours(ranges.toList());
    }

    /** Prefetches the columns of a remote file: first the offset indexes, which locate the pages, then the pages. */
    private void announce(List<Leaf> leaves, RowSelection rows) {
        context.file.prefetch(
                leaves.stream()
                        .map(this::of)
                        .filter(chunk -> chunk.needsOffsetIndex(rows))
                        .flatMap(Chunk::pendingOffsetIndex)
                        .map(range -> new Prefetch.PlannedRead(range, 0, 0))
                        .toList(),
                1);
        context.file.prefetch(
                leaves.stream()
                        .flatMap(leaf -> context.naming(leaf.name(), () -> of(leaf).wantedBy(rows)).stream())
                        .toList(),
                leaves.size());
    }

    /** Adds this row group to the scan's counters. It counts as read if any of its data pages was read. */
    public void count() {
        if (opened.values().stream().anyMatch(Chunk::hasReadDataPages)) {
            context.counts.add(ScanCounts.Kind.ROW_GROUPS_READ, 1);
            opened.values().forEach(Chunk::countPages);
        } else {
            context.counts.add(ScanCounts.Kind.ROW_GROUPS_SKIPPED, 1);
        }
    }
}
