package io.flinklake.parquet.column;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.vector.Batch;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Reads some columns of the selected rows of one row group, batch by batch. */
public final class BatchReader {
    public static final int MAX_ROWS = 4096;
    private static final long TARGET_BYTES = 2 << 20;

    private final Chunks chunks;
    private final List<ColumnRef> columns;
    private final List<ColumnPlan> plans;
    private final RowSelection selection;
    private final List<Leaf> leaves = new ArrayList<>();
    private final List<LeafReader> readers = new ArrayList<>();
    private final int batchRows;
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
        Set<Leaf> witnesses = Collections.newSetFromMap(new IdentityHashMap<>());
        for (ColumnPlan plan : plans) {
            plan.leaves().filter(seen::add).forEach(leaves::add);
            plan.witnesses().forEach(witnesses::add);
        }
        chunks.fetchNeighbours(leaves, selection);
        int readAhead = Chunks.readAhead(leaves.size());
        double bytesPerRow = 1;
        for (Leaf leaf : leaves) {
            Chunk chunk = chunks.of(leaf);
            PageCursor pages = chunks.context.naming(leaf.name(), () -> chunk.pages(selection, readAhead));
            boolean needsLevels =
                    witnesses.contains(leaf) || leaf.node().levels().repetition() > 0;
            readers.add(needsLevels ? new NestedReader(chunk, pages) : new FlatReader(chunk, pages));
            double decoded = Math.max(
                    (double) chunk.metadata.pages().uncompressedSize(),
                    8.0 * chunk.metadata.pages().valueCount());
            bytesPerRow += decoded / chunk.rowCount;
        }
        // The budget grows with the number of columns, or a wide table would be read a few rows at a time.
        double budget = Math.max(TARGET_BYTES, 8192.0 * leaves.size());
        this.batchRows = (int) Math.max(1, Math.min(MAX_ROWS, budget / bytesPerRow));
    }

    public @Nullable Batch next() {
        if (remaining == 0) {
            return null;
        }
        int count = Math.min(remaining, batchRows);
        int[] rows = new int[count];
        selection.list(nextRow, rows, count);
        remaining -= count;
        nextRow = rows[count - 1] + 1;
        IdentityHashMap<Leaf, LeafEntries> entries = new IdentityHashMap<>(leaves.size());
        for (int i = 0; i < leaves.size(); i++) {
            Leaf leaf = leaves.get(i);
            LeafReader reader = readers.get(i);
            entries.put(leaf, chunks.context.naming(leaf.name(), () -> {
                LeafEntries stored = reader.read(rows, count);
                return new LeafEntries(leaf.conversion().apply(stored.values()), stored.levels());
            }));
        }
        List<Vector> vectors = new ArrayList<>(plans.size());
        for (int i = 0; i < plans.size(); i++) {
            ColumnPlan plan = plans.get(i);
            LogicalType type = columns.get(i).type();
            vectors.add(chunks.context.naming(plan.name(), () -> plan.assembleAs(type, entries, count)));
        }
        return new Batch(vectors, chunks.firstRow(), rows);
    }
}
