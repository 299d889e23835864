package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.PlainDecoders;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.vector.Batch;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Reads some columns of the selected rows of one row group, batch by batch. The size of a batch follows from the mean
 * size of a row. Where rows turn out to be much larger, the batch is given up and read again with fewer.
 */
public final class BatchReader {
    public static final int MAX_ROWS = 4096;
    private static final long TARGET_BYTES = 2 << 20;

    /** The most bytes of one column in a batch of several rows. */
    private static final int MOST_COLUMN_BYTES = 8 << 20;

    /** A retry reads the current pages again, so after this many the batches of a row group stop growing back. */
    private static final int RETRIES_WITH_GROWTH = 16;

    private final Chunks chunks;
    private final List<ColumnRef> columns;
    private final List<ColumnPlan> plans;
    private final RowSelection selection;
    private final List<Leaf> leaves = new ArrayList<>();
    private final List<LeafReader> readers = new ArrayList<>();
    private final Set<Leaf> witnesses = Collections.newSetFromMap(new IdentityHashMap<>());
    private final int usualRows;
    private int batchRows;
    private int retries;
    private int nextRow;
    private int remaining;

    public BatchReader(Chunks chunks, ColumnBinder binder, List<ColumnRef> columns, RowSelection selection) {
        this.chunks = chunks;
        this.columns = columns;
        this.plans = columns.stream().map(binder::plan).toList();
        this.selection = selection;
        this.remaining = selection.count();
        // Compare leaves by identity: equals() would walk their schema and type for every batch.
        Set<Leaf> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (ColumnPlan plan : plans) {
            plan.leaves().filter(seen::add).forEach(leaves::add);
            plan.witnesses().forEach(witnesses::add);
        }
        chunks.fetchNeighbours(leaves, selection);
        startReaders();
        double bytesPerRow = 1;
        for (Leaf leaf : leaves) {
            Chunk chunk = chunks.of(leaf);
            double decoded = Math.max(
                    (double) chunk.metadata.pages().uncompressedSize(),
                    8.0 * chunk.metadata.pages().valueCount());
            bytesPerRow += decoded / chunk.rowCount;
        }
        // The budget grows with the number of columns, or a wide table would be read a few rows at a time.
        double budget = Math.max(TARGET_BYTES, 8192.0 * leaves.size());
        this.usualRows = (int) Math.max(1, Math.min(MAX_ROWS, budget / bytesPerRow));
        this.batchRows = usualRows;
    }

    public @Nullable Batch next() {
        while (remaining > 0) {
            int[] rows = new int[Math.min(remaining, batchRows)];
            selection.list(nextRow, rows, rows.length);
            Batch batch = read(rows);
            if (batch != null) {
                remaining -= rows.length;
                nextRow = rows[rows.length - 1] + 1;
                if (batch.bytes() < TARGET_BYTES / 2 && retries < RETRIES_WITH_GROWTH) {
                    batchRows = Math.min(usualRows, 2 * batchRows);
                }
                return batch;
            }
            retries++;
            batchRows = Math.max(1, rows.length / 8);
            startReaders();
        }
        return null;
    }

    private void startReaders() {
        readers.clear();
        int readAhead = Chunks.readAhead(leaves.size());
        for (Leaf leaf : leaves) {
            Chunk chunk = chunks.of(leaf);
            PageCursor pages = chunks.context.naming(leaf.name(), () -> chunk.pages(selection, readAhead));
            boolean needsLevels =
                    witnesses.contains(leaf) || leaf.node().levels().repetition() > 0;
            readers.add(needsLevels ? new NestedReader(chunk, pages) : new FlatReader(chunk, pages));
        }
    }

    /** Reads the listed rows. Returns null if they are too large together, which leaves the readers unusable. */
    private @Nullable Batch read(int[] rows) {
        int count = rows.length;
        long bytes = 0;
        IdentityHashMap<Leaf, LeafEntries> entries = new IdentityHashMap<>(leaves.size());
        for (int i = 0; i < leaves.size(); i++) {
            Leaf leaf = leaves.get(i);
            LeafReader reader = readers.get(i);
            Optional<LeafEntries> read = chunks.context.naming(leaf.name(), () -> read(leaf, reader, rows));
            if (read.isEmpty()) {
                return null;
            }
            entries.put(leaf, read.get());
            bytes += read.get().values().heapSize();
        }
        List<Vector> vectors = new ArrayList<>(plans.size());
        for (int i = 0; i < plans.size(); i++) {
            ColumnPlan plan = plans.get(i);
            LogicalType type = columns.get(i).type();
            vectors.add(chunks.context.naming(plan.name(), () -> plan.assembleAs(type, entries, count)));
        }
        return new Batch(vectors, chunks.firstRow(), rows, bytes);
    }

    private static Optional<LeafEntries> read(Leaf leaf, LeafReader reader, int[] rows) {
        LeafVector values = PlainDecoders.vectorFor(leaf.node(), rows.length);
        if (rows.length > 1 && values instanceof BytesVector bytes) {
            bytes.limitTo(MOST_COLUMN_BYTES);
        }
        LeafEntries stored;
        try {
            stored = reader.read(rows, rows.length, values);
        } catch (BytesVector.Full e) {
            return Optional.empty();
        }
        if (values instanceof BytesVector bytes) {
            bytes.limitTo(Integer.MAX_VALUE);
        }
        return Optional.of(new LeafEntries(leaf.conversion().apply(stored.values()), stored.levels()));
    }
}
